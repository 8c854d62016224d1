//! What a kernel needs of its work-groups. The less that is, the freer the runtime is to choose them.

use serde::{Deserialize, Serialize};
use vkcl_ir::analysis::{Cfg, routine_entries};
use vkcl_ir::{Access, Function, Inst, Op, Space, WorkItem, scope};

/// What a kernel's code does with its work-group, local memory apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupUse {
    /// Whether it can tell how its work-items are divided into groups.
    pub is_seen: bool,
    /// Whether its work-items may count on which others run beside them.
    pub is_relied_on: bool,
}

impl GroupUse {
    /// That of a kernel about which nothing may be assumed.
    pub const ALL: Self = Self { is_seen: true, is_relied_on: true };

    /// That of an optimised kernel.
    pub(crate) fn of(func: &Function) -> Self {
        use WorkItem::*;
        let (cfg, mut found) = (Cfg::new(func), Self { is_seen: false, is_relied_on: false });
        let has_routines = routine_entries(func).next().is_some();
        // The last block that an edge leads back from. Every cycle lies before it.
        let goes_back = |&block: &_| {
            let mut edges = func.blocks[block].term.edges().iter();
            edges.any(|edge| cfg.position(edge.block) <= cfg.position(block))
        };
        let last_repeated = cfg.order().iter().rposition(goes_back);
        for (position, &block) in cfg.order().iter().enumerate() {
            let may_repeat = has_routines || Some(position) <= last_repeated;
            for inst in func.blocks[block].insts.iter().map(|&value| &func.values[value]) {
                match inst.op {
                    Op::WorkItem(GlobalId | GlobalOffset | GlobalSize | WorkDim) => {}
                    Op::WorkItem(SubGroupId | SubGroupLocalId | MaxSubGroupSize)
                    | Op::Barrier(_)
                    | Op::SubGroup(_) => return Self::ALL,
                    Op::WorkItem(_) => found.is_seen = true,
                    _ => found.is_relied_on |= communicates(func, inst, may_repeat),
                }
            }
        }
        found
    }
}

/// An atomic operation in a loop may wait for a lock, and would hang in step with its holder.
fn communicates(func: &Function, inst: &Inst, may_repeat: bool) -> bool {
    let is_signal = |access: Access| access.volatile && access.space != Space::Private;
    match inst.op {
        Op::Fence => true,
        Op::Load(access) | Op::Store(access) => is_signal(access),
        Op::Copy { to, from } => is_signal(to) || is_signal(from),
        Op::Atomic(..) => {
            let reach = func.as_const(inst.args[2]).map(|it| it as u32);
            may_repeat || !matches!(reach, Some(scope::DEVICE | scope::ALL_DEVICES))
        }
        _ => false,
    }
}
