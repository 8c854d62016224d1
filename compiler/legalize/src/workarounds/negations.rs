//! Keeps a driver from seeing the negations that it gets wrong.

use cranelift_entity::EntitySet;
use vkcl_ir::{BinaryOp, CastOp, Function, Inst, Op, Type, UnaryOp, Value};

use super::disguised;
use crate::arguments::Arguments;
use crate::rewrite::rewrite;

/// Those that a minimum or maximum of words takes, as `abs` does. The driver may find any difference
/// to be one.
pub fn hide_from_bounds(func: &mut Function, arguments: &mut Arguments) {
    use BinaryOp::{SMax, SMin, Sub, UMax, UMin};
    rewrite(func, |b, _, inst| {
        let (Op::Binary(op @ (SMin | SMax | UMin | UMax)), Type::I32) = (inst.op, inst.ty) else {
            return None;
        };
        let [x, y] = [inst.args[0], inst.args[1]].map(|operand| {
            let Inst { op, args, .. } = b.func.values[operand].clone();
            match op {
                Op::Binary(Sub) if b.func.as_const(args[0]).is_some() => {
                    let first = disguised(b, args[0], arguments);
                    b.binary(Sub, first, args[1])
                }
                Op::Binary(Sub) | Op::Unary(UnaryOp::Not) => disguised(b, operand, arguments),
                _ => operand,
            }
        });
        ([x, y] != inst.args[..]).then(|| b.binary(op, x, y))
    });
}

/// Those of 8 and 16 bits. The driver finds one however it is written: as `~(x - 1)`, as `x * 255`, or
/// in a word as `256 - x`. So a small value is disguised once any term of it may have changed its sign.
pub fn hide_small(func: &mut Function, arguments: &mut Arguments) {
    use BinaryOp::{AShr, Add, And, Mul, Or, Shl, Sub, Xor};
    let mut negated = EntitySet::new();
    rewrite(func, |b, value, inst| {
        let func = &*b.func;
        let def = |value: Value| &func.values[value];
        // What comes round a loop has not been seen yet.
        let is_negated = |&value: &Value| negated.contains(value) || def(value).op == Op::Param;
        let negates = match inst.op {
            // The driver may find an operand to be -1 where we did not.
            Op::Binary(Sub | Mul | Xor) | Op::Unary(UnaryOp::Not) => true,
            Op::Binary(Add | And | Or)
            | Op::Cast(CastOp::Trunc | CastOp::SExt | CastOp::ZExt)
            | Op::Select => inst.args.iter().any(is_negated),
            Op::Binary(AShr) => {
                // A pair of shifts is a small value, extended.
                let shifted = def(inst.args[0]);
                let extends = shifted.op == Op::Binary(Shl) && is_negated(&shifted.args[0]);
                let operand = extends.then(|| disguised(b, inst.args[0], arguments))?;
                return Some(b.binary(AShr, operand, inst.args[1]));
            }
            _ => false,
        };
        if !negates || !inst.ty.is_int() {
            None
        } else if matches!(inst.ty, Type::I8 | Type::I16) {
            let result = b.emit(inst.op, inst.ty, &inst.args);
            Some(disguised(b, result, arguments))
        } else {
            negated.insert(value);
            None
        }
    });
}
