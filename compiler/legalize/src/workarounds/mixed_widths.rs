//! Keeps out of sight what a driver rewrites wrongly in a shader that has doubles, a 64-bit
//! division or a conversion of a float to 64 bits. It has been seen to turn:
//!
//! - the lowest bit of a 64-bit value into 1, where it makes a condition of it, as in `(x & 1) * y`;
//! - `x + x < 7` into a comparison of 64-bit numbers that has lost its sign;
//! - the extension of an 8- or 16-bit value into whatever its register holds;
//! - `x > y ? x - y : 0`, and its like for sums, into a wrong saturation of 64-bit numbers;
//! - the magnitude of an integer, written with a choice or an exclusive or, into another number.

use cranelift_entity::EntitySet;
use vkcl_ir::analysis::Cfg;
use vkcl_ir::{BinaryOp, Builder, CastOp, CompareOp, Function, Inst, Op, Type, Value};

use super::{disguised, hidden_zero, with_disguised};
use crate::arguments::Arguments;
use crate::narrow::{Range, Ranges};
use crate::rewrite::{instructions, rewrite};

pub fn is_at_risk(func: &Function) -> bool {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    instructions(func).any(|(_, inst)| match inst.op {
        Op::Binary(SDiv | SRem | UDiv | URem) => inst.ty == Type::I64,
        Op::Cast(CastOp::FToS | CastOp::FToU) if inst.ty == Type::I64 => true,
        _ => inst.ty.lane() == Type::F64,
    })
}

pub fn hide(func: &mut Function, ranges: &Ranges, arguments: &mut Arguments) {
    rewrite_bits(func, ranges, arguments);
    rewrite(func, |b, _, inst| {
        use BinaryOp::{AShr, And, LShr, SDiv, SRem, UDiv, UMax, UMin, URem, Xor};
        match (inst.op, b.ty(*inst.args.first()?)) {
            (Op::Cast(op @ (CastOp::SExt | CastOp::ZExt)), Type::I8 | Type::I16) => {
                let word = extend(b, inst.args[0], op == CastOp::SExt, arguments);
                Some(b.resize(inst.ty, word, op == CastOp::SExt))
            }
            // The driver does these in words, with extensions of its own.
            (Op::Binary(op @ (SDiv | SRem | UDiv | URem | AShr | LShr)), Type::I8 | Type::I16) => {
                let signed = matches!(op, SDiv | SRem | AShr);
                let [x, mut y] = [0, 1].map(|at| extend(b, inst.args[at], signed, arguments));
                if matches!(op, AShr | LShr) {
                    y = b.binary_const(And, y, (inst.ty.lane_bits() - 1).into());
                }
                let word = b.binary(op, x, y);
                Some(b.cast(CastOp::Trunc, inst.ty, word))
            }
            (Op::Compare(op), Type::I64) => {
                let is_unsigned = matches!(op, CompareOp::ULt | CompareOp::ULe);
                let constant = (0..2).find(|&at| b.func.as_const(inst.args[at]).is_some());
                // The older operand is the likelier to stay the same in a loop.
                let older = usize::from(inst.args[1] < inst.args[0]);
                let at = constant.or(is_unsigned.then_some(older))?;
                Some(with_disguised(b, inst, at, arguments))
            }
            (Op::Binary(op @ (UMin | UMax)), Type::I64) => {
                let bound = b.binary(op, inst.args[0], inst.args[1]);
                Some(disguised(b, bound, arguments))
            }
            (Op::Select, _) => {
                let at = (1..3).find(|&at| negates(b.func, inst.args[at], inst.args[3 - at]))?;
                Some(with_disguised(b, inst, at, arguments))
            }
            (Op::Binary(Xor), _) => {
                let at = (0..2).find(|&at| is_sign_of(b.func, inst.args[at], inst.args[1 - at]))?;
                Some(with_disguised(b, inst, at, arguments))
            }
            _ => None,
        }
    });
}

fn negates(func: &Function, value: Value, x: Value) -> bool {
    let Inst { op, args, .. } = &func.values[value];
    *op == Op::Binary(BinaryOp::Sub) && func.as_const(args[0]) == Some(0) && args[1] == x
}

/// Whether `sign` is all copies of the top bit of `other`, or has been added to it.
fn is_sign_of(func: &Function, sign: Value, other: Value) -> bool {
    let (shift, sum) = (&func.values[sign], &func.values[other]);
    shift.op == Op::Binary(BinaryOp::AShr)
        && func.as_const(shift.args[1]) == Some((shift.ty.lane_bits() - 1).into())
        && (shift.args[0] == other
            || sum.op == Op::Binary(BinaryOp::Add) && sum.args.contains(&sign))
}

/// Leaves no word that is seen to come from a 64-bit value, and no such value seen to be a bit.
fn rewrite_bits(func: &mut Function, ranges: &Ranges, arguments: &mut Arguments) {
    let wider = wider_than_a_bit(func, ranges);
    rewrite(func, |b, value, inst| {
        let func = &*b.func;
        let operands = func.values[value].args.clone();
        let is_bit = |it: Value| func.ty(it) == Type::I64 && !wider.contains(it);
        let source = operands.first().map(|&it| &func.values[it]);
        let hides_result = match inst.op {
            Op::Cast(CastOp::Trunc) => source?.ty == Type::I64,
            Op::Extract(0) => inst.ty == Type::I32 && source?.op == Op::Cast(CastOp::Bitcast),
            // The lowest bit alone, at the top.
            Op::Binary(BinaryOp::Shl) if func.as_const(operands[1]) == Some(63) => true,
            _ => is_bit(value),
        };
        // The others have been hidden where they were made.
        let hides = |&it: &Value| match func.values[it].op {
            Op::Const(1) => is_bit(it) && inst.op == Op::Binary(BinaryOp::And),
            op => is_bit(it) && op == Op::Param,
        };
        let hidden: Vec<bool> = operands.iter().map(hides).collect();
        if !hides_result && !hidden.contains(&true) {
            return None;
        }
        let mut args = inst.args.clone();
        for (arg, _) in args.iter_mut().zip(hidden).filter(|(_, hides)| *hides) {
            *arg = shifted(b, BinaryOp::Shl, *arg, arguments);
        }
        Some(match inst.op {
            Op::Cast(CastOp::Trunc) if hides_result => {
                let word = b.cast(CastOp::Trunc, Type::I32, args[0]);
                let word = shifted(b, BinaryOp::LShr, word, arguments);
                b.resize(inst.ty, word, false)
            }
            op => {
                let result = b.emit(op, inst.ty, &args);
                let shift = if inst.ty == Type::I64 { BinaryOp::Shl } else { BinaryOp::LShr };
                if hides_result { shifted(b, shift, result, arguments) } else { result }
            }
        })
    });
}

/// Shifts by a zero that the driver cannot see. It would follow each bit through a disguise.
fn shifted(b: &mut Builder, shift: BinaryOp, x: Value, arguments: &mut Arguments) -> Value {
    let zero = hidden_zero(b, b.ty(x), arguments);
    b.binary(shift, x, zero)
}

/// The values that cannot be shown to be 0 or 1. A second pass finds those that come round a
/// loop. Any that a third would find are only disguised needlessly.
fn wider_than_a_bit(func: &Function, ranges: &Ranges) -> EntitySet<Value> {
    use BinaryOp::{AShr, And, LShr, Mul, Or, SMax, SMin, Sub, UMax, UMin, Xor};
    let is_bounded =
        |value| func.ty(value) == Type::BOOL || ranges.of(func, value).within(Range::up_to(1));
    let mut wider = EntitySet::new();
    let constants = func.values.keys().filter(|&value| func.as_const(value).is_some());
    constants.filter(|&value| !is_bounded(value)).for_each(|value| _ = wider.insert(value));
    for &block in &Cfg::new(func).order().repeat(2) {
        for &value in &func.blocks[block].insts {
            let Inst { op, args, .. } = &func.values[value];
            let is_wide = |&arg: &Value| wider.contains(arg);
            let stays_wide = match op {
                Op::Binary(And | UMin) => args.iter().all(is_wide),
                Op::Binary(Sub) if func.as_const(args[0]) == Some(1) => is_wide(&args[1]),
                Op::Binary(AShr | LShr) => is_wide(&args[0]),
                Op::Binary(Or | Xor | Mul | SMin | SMax | UMax)
                | Op::Cast(CastOp::Trunc | CastOp::ZExt)
                | Op::Select => args.iter().any(is_wide),
                _ => true,
            };
            if stays_wide && !is_bounded(value) {
                wider.insert(value);
            }
        }
        for edge in func.blocks[block].term.edges() {
            for (&param, &arg) in func.blocks[edge.block].params.iter().zip(&edge.args) {
                if wider.contains(arg) {
                    wider.insert(param);
                }
            }
        }
    }
    wider
}

/// Shifts out whatever the register holds above a small value.
fn extend(b: &mut Builder, x: Value, signed: bool, arguments: &mut Arguments) -> Value {
    let ty = b.ty(x);
    if let Some(bits) = b.func.as_const(x) {
        return b.i32(if signed { ty.sign_extend(bits) as u32 } else { bits as u32 });
    }
    let spare = b.i32(32 - ty.lane_bits());
    let (left, zero) = (disguised(b, spare, arguments), hidden_zero(b, Type::I32, arguments));
    // Written as the other is, this would show the driver that the result is still small.
    let right = b.binary(BinaryOp::Add, zero, spare);
    let word = b.resize(Type::I32, x, false);
    let top = b.binary(BinaryOp::Shl, word, left);
    b.binary(if signed { BinaryOp::AShr } else { BinaryOp::LShr }, top, right)
}
