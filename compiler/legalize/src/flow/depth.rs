//! Keeps the nesting of branches within [`MAX_DEPTH`].
//!
//! ```text
//! if (a) A                  if (a) A else second = true
//! else if (b) B             if (second) { if (b) B else third = true }
//! else if (c) C             if (third) { if (c) C }
//! ```
//!
//! The blocks of a function, or of a loop's body, form a tree. Where that is too high, the blocks
//! on its long paths are taken out of their places, and follow its root in the graph's order. Their
//! guards then come from [`Nesting`] like any others. Code that is shallow enough stays as it is.
//!
//! A loop cannot be undone so. Each costs at most two levels, its own and a guard's, and
//! [`dispatch`](super::dispatch) sees to it that there are no more than [`max_loop_depth`].

use vkcl_ir::{Block, Function, Op};

use super::nesting::Nesting;
use super::{merge_returns, split_switches};
use crate::Workarounds;
use crate::rewrite::instructions;

/// How deeply a shader's selections and loops may nest. Lavapipe miscomputes past 80 levels, which
/// its own passes add to, and Adreno's driver can end the process at 24.
pub const MAX_DEPTH: u32 = 16;

/// The same where work-items must come together again. Past 12 divergent levels NVIDIA's compiler
/// lets some go on alone: through a barrier, or to step a counter that their whole warp shares.
/// Unless loops need the last two, they are left for the branches that a driver adds.
pub const MAX_CONVERGENT_DEPTH: u32 = 12;
const USUAL_CONVERGENT_DEPTH: u32 = 10;

pub fn must_converge_for(op: Op) -> bool {
    match op {
        Op::ArrayLoad { volatile, .. } => volatile,
        op => matches!(op, Op::Barrier(_) | Op::SubGroup(_) | Op::Fence),
    }
}

fn must_converge(func: &Function) -> bool {
    instructions(func).any(|(_, inst)| must_converge_for(inst.op))
}

/// How many nested loops are sure to fit, with a guard and a branch in the innermost.
pub fn max_loop_depth(func: &Function) -> u32 {
    loops_within(if must_converge(func) { MAX_CONVERGENT_DEPTH } else { MAX_DEPTH })
}

fn loops_within(depth: u32) -> u32 {
    (depth - 2) / 2
}

/// Whether a function's loops, which nest this many deep, can stay loops.
pub fn loops_fit(func: &Function, loops: u32, workarounds: Workarounds) -> bool {
    // Undoing loops is costly, and a nest such as a convolution's has few guards. So it is measured.
    let is_shallow = || {
        let mut func = func.clone();
        merge_returns(&mut func);
        split_switches(&mut func);
        let nesting = Nesting::new(&func, !workarounds.exit_loops_at_header);
        nesting.nodes[Function::ENTRY].height <= MAX_CONVERGENT_DEPTH
    };
    let is_sure = !workarounds.always_converge || loops <= loops_within(MAX_CONVERGENT_DEPTH);
    loops <= max_loop_depth(func) && (is_sure || is_shallow())
}

fn depth_limit(func: &Function, nesting: &Nesting, workarounds: Workarounds) -> u32 {
    if !workarounds.always_converge && !must_converge(func) {
        return MAX_DEPTH;
    }
    let loops = nesting.loops.headers().iter().map(|&it| nesting.loops.around(it).count()).max();
    (2 * loops.unwrap_or(0) as u32 + 2).max(USUAL_CONVERGENT_DEPTH)
}

pub fn limit_depth(func: &Function, nesting: &mut Nesting, workarounds: Workarounds) {
    let limit = depth_limit(func, nesting, workarounds);
    if nesting.nodes[Function::ENTRY].height <= limit {
        return;
    }
    let mut roots = vec![(Function::ENTRY, 0)];
    while let Some((root, depth)) = roots.pop() {
        if depth + nesting.nodes[root].body_height <= limit {
            continue;
        }
        let (guarded, mut row) = (depth + 1, Vec::new());
        detach_children(nesting, root, limit - depth, &mut row);
        let mut next = 0;
        while let Some(&block) = row.get(next) {
            next += 1;
            if guarded + nesting.nodes[block].height <= limit {
                continue;
            } else if nesting.loops.is_header(block) {
                row.append(&mut nesting.nodes[block].after_loop);
                roots.push((block, guarded + 1));
            } else {
                detach_children(nesting, block, limit - guarded, &mut row);
            }
        }
        row.sort_unstable_by_key(|&block| nesting.cfg.position(block));
        nesting.nodes[root].after_branch = row;
    }
    nesting.measure();
}

/// Moves to `row` the arms that are too high for a block with this many levels left. The block's followers go
/// too, since they must stay behind whatever leads to them.
fn detach_children(nesting: &mut Nesting, block: Block, room: u32, row: &mut Vec<Block>) {
    row.append(&mut nesting.nodes[block].after_branch);
    for arm in nesting.inline_successors(block).collect::<Vec<_>>() {
        let node = &mut nesting.nodes[arm];
        if 1 + node.height > room && std::mem::take(&mut node.is_inline) {
            row.push(arm);
        }
    }
}
