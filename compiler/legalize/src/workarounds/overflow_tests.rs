//! Keeps a driver from seeing a test of whether a product overflows, which it then cannot compile.

use vkcl_ir::BinaryOp::{AShr, And, LShr, Mul, SDiv, UDiv};
use vkcl_ir::{CastOp, Function, Inst, Op, Type, Value};

use super::with_disguised;
use crate::arguments::Arguments;
use crate::rewrite::rewrite;

pub fn hide(func: &mut Function, arguments: &mut Arguments) {
    rewrite(func, |b, _, inst| {
        let func = &*b.func;
        let at = match inst.op {
            // `(ulong)x * y > UINT_MAX`, or a comparison of the product with its low bits.
            Op::Compare(_) => (0..2).find(|&at| {
                let is_bound = func.as_const(inst.args[at]).is_some();
                (is_bound || is_from_product(func, inst.args[at]))
                    && is_from_product(func, inst.args[1 - at])
            })?,
            // `x * y / x != y`, or `y > UINT_MAX / x`.
            Op::Binary(SDiv | UDiv) if inst.ty == Type::I32 => {
                let is_greatest = func.as_const(inst.args[0]) == Some(inst.ty.mask());
                (is_greatest || is_product(func, inst.args[0])).then_some(0)?
            }
            _ => return None,
        };
        Some(with_disguised(b, inst, at, arguments))
    });
}

fn is_product(func: &Function, value: Value) -> bool {
    let Inst { op, args, .. } = &func.values[value];
    *op == Op::Binary(Mul) && func.as_const(args[1]).is_none()
}

/// Whether a value is a product of variables, or some of its bits.
fn is_from_product(func: &Function, mut value: Value) -> bool {
    for _ in 0..3 {
        let Inst { op, args, .. } = &func.values[value];
        match op {
            Op::Binary(And | LShr | AShr) | Op::Cast(CastOp::Trunc | CastOp::ZExt) => {
                value = args[0];
            }
            _ => break,
        }
    }
    is_product(func, value)
}
