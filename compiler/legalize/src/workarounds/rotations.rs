//! Keeps a driver from taking `(x << n) + (x >> 64 - n)` for a rotation when `x` is signed.

use rustc_hash::FxHashSet;
use vkcl_ir::BinaryOp::{AShr, Add, Mul, Shl};
use vkcl_ir::{Function, Inst, Op, Type, Value};

use super::with_disguised;
use crate::arguments::Arguments;
use crate::rewrite::{instructions, rewrite};

pub fn hide(func: &mut Function, arguments: &mut Arguments) {
    let raised: FxHashSet<_> =
        instructions(func).filter_map(|(_, it)| left_shift(func, it)).collect();
    if raised.is_empty() {
        return;
    }
    rewrite(func, |b, value, inst| {
        let (Op::Binary(AShr), Type::I64) = (inst.op, inst.ty) else { return None };
        let (shifted, amount) = (b.func.values[value].args[0], b.func.as_const(inst.args[1])?);
        raised.contains(&(shifted, 64 - amount % 64)).then(|| with_disguised(b, inst, 1, arguments))
    });
}

/// What a 64-bit instruction shifts left, and how far, however it is written.
fn left_shift(func: &Function, inst: &Inst) -> Option<(Value, u64)> {
    let (Op::Binary(op), Type::I64) = (inst.op, inst.ty) else { return None };
    let amount = match (op, func.as_const(inst.args[1])) {
        (Shl, Some(amount)) => amount % 64,
        (Mul, Some(factor)) => {
            let size = factor.cast_signed().unsigned_abs();
            size.is_power_of_two().then(|| size.ilog2())?.into()
        }
        (Add, _) if inst.args[0] == inst.args[1] => 1,
        _ => return None,
    };
    Some((inst.args[0], amount))
}
