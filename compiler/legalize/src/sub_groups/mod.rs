//! Gives a kernel sub-groups of the size that it requires, where the device's have another.
//!
//! All earlier passes take the device to have that size. Here a real sub-group is [divided](narrow),
//! or several are [joined](wide).

mod narrow;
pub mod shuffles;
mod wide;

use vkcl_ir::{
    BinaryOp, Builder, Builtin, Function, GroupOp, Op, ReduceOp, Scope, Type, Value, WorkItem, eval,
};
use vkcl_target::SUB_GROUP_SIZES;

use crate::rewrite::{instructions, rewrite};
use crate::specialize::launch::builtin;
use crate::{Capabilities, Interface, Quirks, Target, Variant};
pub use wide::Exchange;

/// The sizes of a shader's sub-groups.
#[derive(Clone, Copy)]
pub struct Width {
    /// What the kernel sees.
    seen: u32,
    /// What the device runs.
    pub real: u32,
}

impl Width {
    pub fn new(kernel: &Function, target: &Target, variant: &Variant) -> Self {
        use WorkItem::{MaxSubGroupSize, SubGroupId, SubGroupLocalId};
        let can_tell = |op| match op {
            Op::WorkItem(item) => matches!(item, MaxSubGroupSize | SubGroupId | SubGroupLocalId),
            _ => matches!(op, Op::SubGroup(_) | Op::Barrier(Scope::SubGroup)),
        };
        let (own, items) = (target.sub_group_size, variant.local_size.iter().product());
        match kernel.kernel.as_ref().and_then(|info| info.required_sub_group_size()) {
            Some(seen)
                if SUB_GROUP_SIZES.contains(&seen)
                    && target.can(Capabilities::FULL_SUB_GROUPS)
                    && instructions(kernel).any(|(_, inst)| can_tell(inst.op)) =>
            {
                Self { seen, real: target.real_sub_group_size(seen, items) }
            }
            _ => Self { seen: own, real: own },
        }
    }

    /// The device as the earlier passes are to see it.
    pub fn as_seen(self, target: &Target) -> Target {
        let mut seen = Target { sub_group_size: self.seen, ..target.clone() };
        if self.seen > self.real {
            // No such barrier will reach the driver.
            seen.quirks -= Quirks::WIDE_SUB_GROUP_BARRIER;
        }
        seen
    }

    /// The work-item's place in its work-group, counted by real sub-groups.
    fn position(self, b: &mut Builder) -> Value {
        let (id, lane) = (builtin(b, Builtin::SubGroupId, 0), real_lane(b));
        let first = b.binary_const(BinaryOp::Mul, id, self.real.into());
        b.binary(BinaryOp::Add, first, lane)
    }

    /// Its place in the sub-group that the kernel sees, and where that starts.
    fn split(self, b: &mut Builder, position: Value) -> [Value; 2] {
        let last = self.seen - 1;
        [last, !last].map(|mask| b.binary_const(BinaryOp::And, position, mask.into()))
    }
}

/// With an [`Exchange`], the function is right only once it has been dispatched.
pub fn resize(
    func: &mut Function,
    width: Width,
    group_items: u32,
    interface: &mut Interface,
) -> Option<Exchange> {
    if width.seen == width.real {
        return None;
    }
    rewrite(func, |b, _, inst| {
        let (op, operand) = match inst.op {
            Op::Builtin(Builtin::SubGroupId, _) => (BinaryOp::LShr, width.seen.ilog2()),
            Op::Builtin(Builtin::SubGroupLocalId, _) => (BinaryOp::And, width.seen - 1),
            _ => return None,
        };
        let position = width.position(b);
        Some(b.binary_const(op, position, operand.into()))
    });
    if width.seen < width.real {
        narrow::divide(func, width);
        return None;
    }
    wide::join(func, width, group_items, interface)
}

fn real_lane(b: &mut Builder) -> Value {
    builtin(b, Builtin::SubGroupLocalId, 0)
}

/// A ballot of at most 32 work-items.
fn ballot(b: &mut Builder, bits: Value) -> Value {
    let zero = b.i32(0);
    b.construct(&[bits, zero, zero, zero])
}

/// The index of the lowest bit of a word that has one.
fn lowest(b: &mut Builder, bits: Value) -> Value {
    b.unary(vkcl_ir::UnaryOp::Ctz, bits)
}

/// The operation that combines two values, and the value that changes none.
fn combination(b: &mut Builder, group: GroupOp, reduce: ReduceOp, ty: Type) -> (BinaryOp, Value) {
    let (all, float) = (ty.mask(), |number| eval::from_float(ty, number));
    let (op, identity) = match reduce {
        ReduceOp::Add => (BinaryOp::Add, 0),
        ReduceOp::Mul => (BinaryOp::Mul, 1),
        ReduceOp::And => (BinaryOp::And, all),
        ReduceOp::Or => (BinaryOp::Or, 0),
        ReduceOp::Xor => (BinaryOp::Xor, 0),
        ReduceOp::SMin => (BinaryOp::SMin, all >> 1),
        ReduceOp::SMax => (BinaryOp::SMax, all ^ all >> 1),
        ReduceOp::UMin => (BinaryOp::UMin, all),
        ReduceOp::UMax => (BinaryOp::UMax, 0),
        // An empty sum is the positive zero.
        ReduceOp::FAdd if group == GroupOp::ExclusiveScan => (BinaryOp::FAdd, 0),
        ReduceOp::FAdd => (BinaryOp::FAdd, float(-0.0)),
        ReduceOp::FMul => (BinaryOp::FMul, float(1.0)),
        ReduceOp::FMin => (BinaryOp::FMin, float(f64::INFINITY)),
        ReduceOp::FMax => (BinaryOp::FMax, float(f64::NEG_INFINITY)),
    };
    (op, b.constant(ty, identity))
}
