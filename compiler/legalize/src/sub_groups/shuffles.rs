//! Moves shuffles out of branches, so that they can read the work-items that did not take them.
//!
//! That is undefined, but Intel's hardware reads the register whoever is active, and kernels that
//! were written for it count on that. For the others a shuffle that runs earlier gives the same.
//!
//! ```text
//! w = weights[lane];                     w = weights[lane];
//! if (x > 0)                      ->     first = shuffle(w, 0);
//!     sum += shuffle(w, 0);              if (x > 0) sum += first;
//! ```

use cranelift_entity::SecondaryMap;
use vkcl_ir::analysis::{Cfg, Dominators, Loops};
use vkcl_ir::{Block, Function, Op, SubGroupOp, Value};

use crate::rewrite::instructions;

/// The most instructions that one block takes in. Each result holds a register until it is used.
const MAX_MOVED: usize = 64;
/// The most that move with one shuffle, itself included.
const MAX_TREE: usize = 8;
/// How many dominators up it is taken.
const MAX_STEPS: usize = 64;

struct Mover<'a> {
    func: &'a Function,
    dominators: &'a Dominators,
    /// Constants have none.
    homes: SecondaryMap<Value, Option<Block>>,
}

impl Mover<'_> {
    /// Lists, operands first, what must move for an instruction to stand at the end of a block.
    fn gather(&self, value: Value, to: Block, tree: &mut Vec<Value>, depth: usize) -> Option<()> {
        for &arg in &self.func.values[value].args {
            let is_there = self.homes[arg].is_none_or(|home| self.dominators.dominates(home, to));
            if !is_there && !tree.contains(&arg) {
                (depth < MAX_TREE && self.func.values[arg].op.is_pure()).then_some(())?;
                self.gather(arg, to, tree, depth + 1)?;
            }
        }
        tree.push(value);
        (tree.len() <= MAX_TREE).then_some(())
    }
}

pub fn hoist(func: &mut Function) {
    let is_shuffle = |op| op == Op::SubGroup(SubGroupOp::Shuffle);
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let mut mover = Mover { func, dominators: &dominators, homes: SecondaryMap::new() };
    // Work-items come together at a barrier, and routines are entered apart.
    let mut is_wall = SecondaryMap::<Block, bool>::new();
    for &block in cfg.order() {
        let data = &func.blocks[block];
        data.params.iter().chain(&data.insts).for_each(|&it| mover.homes[it] = Some(block));
        let mut ops = data.insts.iter().map(|&value| func.values[value].op);
        is_wall[block] = ops.any(|op| matches!(op, Op::Barrier(_) | Op::Enter(_) | Op::Invoke(_)));
    }
    let mut moved = SecondaryMap::<Block, Vec<Value>>::new();
    for (shuffle, _) in instructions(func).filter(|(_, inst)| is_shuffle(inst.op)) {
        let home = mover.homes[shuffle].expect("it is reachable");
        let (mut block, mut best) = (home, None);
        for _ in 0..MAX_STEPS {
            let is_near = |&it: &Block| loops.innermost(it) == loops.innermost(home);
            let Some(above) = dominators.parent(block).filter(is_near) else { break };
            let mut tree = Vec::new();
            if is_wall[block] || mover.gather(shuffle, above, &mut tree, 0).is_none() {
                break;
            }
            let is_arm = cfg.preds(block) == [above] && func.blocks[above].term.edges().len() > 1;
            if is_arm && moved[above].len() + tree.len() <= MAX_MOVED {
                best = Some((above, tree));
            }
            block = above;
        }
        if let Some((above, tree)) = best {
            tree.iter().for_each(|&value| mover.homes[value] = Some(above));
            moved[above].extend(tree);
        }
    }
    let homes = mover.homes;
    for &block in cfg.order() {
        let insts = &mut func.blocks[block].insts;
        insts.append(&mut moved[block]);
        insts.retain(|&value| homes[value] == Some(block));
    }
}
