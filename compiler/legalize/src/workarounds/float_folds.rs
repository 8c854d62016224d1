//! Keeps a driver from simplifying floating-point arithmetic that the shader says is exact.

use vkcl_ir::BinaryOp::{And, FAdd, FMax, FMin, FMul, FSub};
use vkcl_ir::UnaryOp::{FAbs, FNeg};
use vkcl_ir::{Builder, CastOp, FloatFlags, Function, Inst, Op, Scalar, Type, Value, eval};

use super::disguised;
use crate::arguments::Arguments;
use crate::bits::map_last_word;
use crate::rewrite::rewrite;
use crate::{Capabilities, Target};

/// How many operations deep a sign is looked for.
const SIGN_DEPTH: u32 = 3;

pub fn hide(func: &mut Function, target: &Target, arguments: &mut Arguments) {
    let workarounds = target.workarounds();
    let hides_negative_zero = workarounds.hide_bounds || workarounds.hide_sign_masks;
    rewrite(func, |b, _, inst| {
        let is_exact = !inst.flags.contains(FloatFlags::FAST);
        let folds_zero = is_exact && folds_specials(target, inst.ty);
        let hides = |at: usize| {
            let func = &*b.func;
            is_exact && is_constant_factor(func, inst, at)
                || is_exact && workarounds.hide_bounds && misleads_about_sign(func, inst, at)
                || is_exact && hides_negative_zero && is_negative_zero(func, inst.args[at])
                || workarounds.hide_halves && is_bound_of_half(func, inst, at)
                || workarounds.hide_sign_masks && is_sign_mask(func, inst, at)
                || folds_zero && may_be_seen_as_zero(func, inst, at)
        };
        let hidden: Vec<usize> = (0..inst.args.len()).filter(|&at| hides(at)).collect();
        let mut args = inst.args.clone();
        for &at in &hidden {
            args[at] = opaque(b, args[at], arguments);
        }
        match inst.op {
            Op::Cast(op @ (CastOp::FResize | CastOp::SToF | CastOp::UToF))
                if inst.ty == Type::F16 && workarounds.hide_halves =>
            {
                let half = b.cast(op, inst.ty, args[0]);
                Some(opaque(b, half, arguments))
            }
            // Mesa takes a root, a square or a maximum with zero for positive, and would drop this.
            Op::Unary(FAbs) if folds_zero => Some(map_last_word(b, args[0], |b, word| {
                let mut mask = b.constant(b.ty(word), b.ty(word).mask() >> 1);
                if workarounds.hide_sign_masks {
                    mask = disguised(b, mask, arguments);
                }
                b.binary(And, word, mask)
            })),
            op => (!hidden.is_empty()).then(|| b.emit(op, inst.ty, &args)),
        }
    });
}

fn number(func: &Function, value: Value) -> Option<f64> {
    let ty = func.ty(value);
    func.as_const(value).filter(|_| ty.is_float()).map(|bits| eval::to_float(ty, bits))
}

fn is_negative_zero(func: &Function, value: Value) -> bool {
    number(func, value).is_some_and(|it| it == 0.0 && it.is_sign_negative())
}

/// The driver takes a half between constants for a small integer, and leaves its word's top dirty.
fn is_bound_of_half(func: &Function, inst: &Inst, at: usize) -> bool {
    matches!(inst.op, Op::Binary(FMin | FMax))
        && inst.ty == Type::F16
        && func.as_const(inst.args[at]).is_some()
}

/// Whether this converts a truth value to a float.
fn is_truth(func: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::Cast(CastOp::SToF | CastOp::UToF)) && {
        let operand = &func.values[inst.args[0]];
        matches!(operand.op, Op::Cast(CastOp::ZExt | CastOp::SExt))
            && func.ty(operand.args[0]) == Type::BOOL
    }
}

/// Whether an operand is one of two constants, and the rest are constants. The driver would work
/// out both results, and may then come to choose a negative zero.
fn is_folded_into_choice(func: &Function, inst: &Inst, at: usize) -> bool {
    let is_constant = |&it: &Value| func.as_const(it).is_some();
    let is_choice = |&it: &Value| {
        let it = &func.values[it];
        it.op == Op::Select && it.args[1..].iter().all(is_constant) || is_truth(func, it)
    };
    inst.ty.is_float()
        && func.ty(inst.args[at]).is_float()
        && matches!(inst.op, Op::Unary(_) | Op::Binary(_) | Op::Cast(_) | Op::Fma)
        && is_choice(&inst.args[at])
        && inst.args.iter().all(|it| is_constant(it) || is_choice(it))
}

/// Vulkan lets a driver round the product of an `Fma`, and lavapipe does if that is a constant.
fn is_constant_factor(func: &Function, inst: &Inst, at: usize) -> bool {
    inst.op == Op::Fma && at == 0 && inst.args[..2].iter().all(|&it| func.as_const(it).is_some())
}

/// Whether an operand is the constant that clears the sign of a float.
fn is_sign_mask(func: &Function, inst: &Inst, at: usize) -> bool {
    let is_float = |it: &Inst| it.op == Op::Cast(CastOp::Bitcast) && func.ty(it.args[0]).is_float();
    inst.op == Op::Binary(And)
        && func.as_const(inst.args[at]) == Some(inst.ty.mask() >> 1)
        && is_float(&func.values[inst.args[1 - at]])
}

/// Whether an operand is a zero, or could give one. A driver may settle a condition that vkcl cannot.
fn may_be_seen_as_zero(func: &Function, inst: &Inst, at: usize) -> bool {
    match inst.op {
        Op::Binary(FSub) if inst.args[0] == inst.args[1] => at == 1,
        Op::Binary(FAdd | FSub | FMul | FMin | FMax) | Op::Fma | Op::Select => {
            number(func, inst.args[at]) == Some(0.0)
        }
        _ => is_truth(func, inst),
    }
}

/// Whether an operand leads to a rewrite that holds only for numbers, or only up to a zero's sign.
fn misleads_about_sign(func: &Function, inst: &Inst, at: usize) -> bool {
    let (operand, constant) = (&func.values[inst.args[at]], number(func, inst.args[at]));
    match inst.op {
        _ if is_folded_into_choice(func, inst, at) => true,
        Op::Compare(_) | Op::Binary(FMin | FMax) if constant.is_some_and(f64::is_nan) => true,
        Op::Unary(FNeg) if operand.op == Op::Select => {
            operand.args.iter().any(|&it| number(func, it) == Some(0.0))
        }
        // `c ? -x : 1 - x` would become `(c ? 0 : 1) - x`.
        Op::Select if at > 0 && operand.op == Op::Unary(FNeg) => {
            let other = &func.values[inst.args[3 - at]];
            matches!(other.op, Op::Binary(FAdd | FSub) | Op::Fma)
                && other.args.iter().any(|it| [inst.args[at], operand.args[0]].contains(it))
        }
        Op::Binary(FMax) => {
            constant == Some(0.0) && func.values[inst.args[1 - at]].op == Op::Binary(FMin)
        }
        // As in `fabs(x) > -1`. It costs least to hide a constant.
        Op::Compare(_) if func.ty(inst.args[at]).is_float() => {
            let is_signed = |at: usize, sign| has_sign(func, inst.args[at], sign, SIGN_DEPTH);
            at == usize::from(func.as_const(inst.args[0]).is_none())
                && [1.0, -1.0].into_iter().any(|sign| is_signed(0, sign) && is_signed(1, -sign))
        }
        _ => false,
    }
}

/// Whether a value is plainly a zero, a NaN or of this sign.
fn has_sign(func: &Function, value: Value, sign: f64, depth: u32) -> bool {
    let Inst { op, args, .. } = &func.values[value];
    let has = |&arg: &Value, sign| depth > 0 && has_sign(func, arg, sign, depth - 1);
    match *op {
        Op::Unary(FAbs) => sign > 0.0,
        Op::Unary(FNeg) => has(&args[0], -sign),
        Op::Binary(FSub) => has(&args[0], sign) && has(&args[1], -sign),
        Op::Binary(op @ (FMin | FMax)) if (op == FMax) == (sign > 0.0) => {
            args.iter().any(|arg| has(arg, sign))
        }
        Op::Binary(FMin | FMax) | Op::Cast(CastOp::FResize) => {
            args.iter().all(|arg| has(arg, sign))
        }
        Op::Select => args[1..].iter().all(|arg| has(arg, sign)),
        _ => number(func, value).is_some_and(|number| number * sign >= 0.0),
    }
}

/// Whether the driver may simplify as if no operand were infinite, a NaN or a negative zero.
fn folds_specials(target: &Target, ty: Type) -> bool {
    let preserves = match ty.scalar {
        Scalar::F16 => Capabilities::PRESERVE_SPECIALS_16,
        Scalar::F32 => Capabilities::PRESERVE_SPECIALS_32,
        Scalar::F64 => Capabilities::PRESERVE_SPECIALS_64,
        _ => return false,
    };
    !target.can(preserves) || target.workarounds().hide_zeros
}

/// The same number, computed from a value that the driver cannot see.
pub fn opaque(b: &mut Builder, number: Value, arguments: &mut Arguments) -> Value {
    map_last_word(b, number, |b, word| disguised(b, word, arguments))
}
