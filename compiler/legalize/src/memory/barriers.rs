//! Spares a barrier the fence on global memory, where there is nothing for it to order.
//!
//! SYCL's barrier always names both spaces, and many kernels do to be safe. But most only read their
//! inputs until the last barrier, and then write their results.

use cranelift_entity::SecondaryMap;
use vkcl_ir::analysis::{Cfg, routine_entries};
use vkcl_ir::{Function, Inst, Op, Space, Type, fence};

use super::global::GlobalUses;
use super::provenance::Provenance;

pub fn narrow(func: &mut Function, provenance: &Provenance, global: &GlobalUses) {
    if routine_entries(func).next().is_some() {
        return;
    }
    let needs_order = |inst: &Inst| match inst.op {
        Op::Load(access) | Op::Store(access) => {
            matches!(access.space, Space::Global | Space::Constant)
                && (access.volatile || !global.is_constant(provenance.class(inst.args[0])))
        }
        // An image may lie in a buffer.
        Op::ImageRead(_) | Op::ImageSample(_) | Op::ImageWrite(_) => true,
        op => matches!(op, Op::Atomic(_, Space::Global)),
    };
    let cfg = Cfg::new(func);
    let first_access = |block| {
        let insts: &[_] = &func.blocks[block].insts;
        insts.iter().position(|&value| needs_order(&func.values[value]))
    };
    let mut follows_access = SecondaryMap::<_, bool>::new();
    let mut pending = Vec::from_iter(cfg.order().iter().copied());
    pending.retain(|&block| first_access(block).is_some());
    while let Some(block) = pending.pop() {
        for edge in func.blocks[block].term.edges() {
            if !std::mem::replace(&mut follows_access[edge.block], true) {
                pending.push(edge.block);
            }
        }
    }
    let mut barriers = Vec::new();
    for &block in cfg.order().iter().filter(|&&block| !follows_access[block]) {
        let before =
            func.blocks[block].insts.iter().take(first_access(block).unwrap_or(usize::MAX));
        barriers.extend(before.filter(|&&value| matches!(func.values[value].op, Op::Barrier(_))));
    }
    for barrier in barriers {
        let flags = func.as_const(func.values[barrier].args[0]).unwrap_or(0) as u32;
        if flags & fence::GLOBAL != 0 {
            // Programs that name the wrong space work on most drivers, so some fence stays.
            let narrowed = func.constant(Type::I32, (flags & !fence::GLOBAL | fence::LOCAL).into());
            func.values[barrier].args[0] = narrowed;
        }
    }
}
