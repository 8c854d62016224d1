//! Keeps a driver from recognising the idioms on integers that it gets wrong.
//!
//! It finds those on 8- and 16-bit values however they are written, in words too. An
//! operand that depends on a zero which the driver cannot see hides them.

use vkcl_ir::{BinaryOp, Function, Op, Type};

use super::{disguised, with_disguised};
use crate::Workarounds;
use crate::arguments::Arguments;
use crate::rewrite::{instructions, rewrite};

pub fn hide(func: &mut Function, workarounds: Workarounds, arguments: &mut Arguments) {
    use BinaryOp::{AShr, LShr, SMax, SMin, Shl, UMax, UMin};
    let has = |ty| instructions(func).any(|(_, inst)| inst.ty == ty);
    let swaps = workarounds.hide_byte_swaps && has(Type::I16);
    let bounds = workarounds.hide_short_bounds && has(Type::I16);
    let packing = workarounds.hide_packing && has(Type::I16);
    if !swaps && !bounds && !packing {
        return;
    }
    rewrite(func, |b, _, inst| {
        let is = |at: usize, number| b.func.as_const(inst.args[at]) == Some(number);
        match inst.op {
            // Every way to swap two bytes shifts right by 8.
            Op::Binary(LShr | AShr) if swaps && is(1, 8) => {}
            Op::Binary(Shl) if packing && (is(1, 16) || is(1, 48)) => {}
            // The driver may find either operand to be a constant where we did not.
            Op::Binary(op @ (SMin | SMax | UMin | UMax)) if bounds && inst.ty == Type::I16 => {
                let result = b.binary(op, inst.args[0], inst.args[1]);
                return Some(disguised(b, result, arguments));
            }
            _ => return None,
        }
        Some(with_disguised(b, inst, 1, arguments))
    });
}
