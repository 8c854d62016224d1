//! Small tools that several passes share.

use std::mem::take;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use vkcl_ir::analysis::Dominators;
use vkcl_ir::{Block, Function, Value};

/// Values that stand for other values, until one sweep replaces their uses.
#[derive(Default)]
pub struct Replacements {
    map: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Replacements {
    /// Records that `new`, or whatever replaces it, takes the place of `old`.
    pub fn insert(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old != new {
            self.map[old] = new.into();
            self.any = true;
        }
    }

    /// Whether nothing is replaced.
    pub fn is_empty(&self) -> bool {
        !self.any
    }

    /// The value that takes the place of this one, which may be itself.
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.map[value].expand() {
            // Halving the path keeps long chains cheap.
            let Some(after) = self.map[next].expand() else { return next };
            self.map[value] = after.into();
            value = after;
        }
        value
    }

    /// Replaces the uses in a whole function.
    pub fn apply(&mut self, func: &mut Function) {
        if self.any {
            func.map_operands(|value| self.resolve(value));
        }
    }
}

/// The reachable blocks, each followed at once by those that it dominates.
pub(crate) fn dominator_preorder(dominators: &Dominators) -> Vec<Block> {
    let (mut order, mut stack) = (Vec::new(), vec![Function::ENTRY]);
    while let Some(block) = stack.pop() {
        order.push(block);
        stack.extend(dominators.children(block).iter().rev());
    }
    order
}

/// Replaces each use in one block. `map` may add values to the function.
pub(crate) fn map_block_operands(
    func: &mut Function,
    block: Block,
    mut map: impl FnMut(&mut Function, Value) -> Value,
) {
    for index in 0..func.blocks[block].insts.len() {
        let inst = func.blocks[block].insts[index];
        for arg in 0..func.values[inst].args.len() {
            let old = func.values[inst].args[arg];
            func.values[inst].args[arg] = map(func, old);
        }
    }
    let mut term = take(&mut func.blocks[block].term);
    term.map_values(|value| map(func, value));
    func.blocks[block].term = term;
}
