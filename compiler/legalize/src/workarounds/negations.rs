//! Keeps a driver from seeing the negations that it gets wrong.

use cranelift_entity::{EntitySet, SecondaryMap};
use vkcl_ir::{BinaryOp, CastOp, Function, Inst, Op, Type, UnaryOp, Value};

use super::{disguised, with_disguised};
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

/// Those in words, of an extended 8- or 16-bit value. The driver narrows them itself if it sees
/// that only their low bits are used.
pub fn hide_extended(func: &mut Function, arguments: &mut Arguments) {
    use BinaryOp::{AShr, Add, Mul, Shl, Sub};
    // The extension that each value is a linear function of.
    let mut sources: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    rewrite(func, |b, value, inst| {
        let func = &*b.func;
        let args = &func.values[value].args;
        let constant = |at: usize| func.as_const(args[at]);
        let (source, hidden) = match inst.op {
            _ if !matches!(inst.ty, Type::I32 | Type::I64) => return None,
            Op::Cast(CastOp::SExt | CastOp::ZExt) => match func.ty(args[0]) {
                Type::I8 | Type::I16 => (Some(value), None),
                _ => (sources[args[0]], None),
            },
            Op::Binary(AShr) if matches!(constant(1), Some(16 | 24 | 48 | 56)) => {
                ((func.values[args[0]].op == Op::Binary(Shl)).then_some(value), None)
            }
            Op::Binary(Mul) if constant(1)? & 0xff == 0xff => (sources[args[0]], Some(1)),
            Op::Binary(Add | Mul | Shl) if constant(1).is_some() => (sources[args[0]], None),
            Op::Binary(Add) if sources[args[0]] == sources[args[1]] => (sources[args[0]], None),
            Op::Binary(Sub) if constant(0).is_some() || sources[args[0]] == sources[args[1]] => {
                (sources[args[1]], Some(0))
            }
            Op::Unary(UnaryOp::Not) => (sources[args[0]], Some(0)),
            _ => return None,
        };
        let Some(at) = source.and(hidden) else {
            sources[value] = source;
            return None;
        };
        Some(with_disguised(b, inst, at, arguments))
    });
}
