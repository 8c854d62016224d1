//! Floating-point arithmetic: fusing where the language allows it, and mending where a driver
//! is less exact than OpenCL.

use vkcl_ir::{
    BinaryOp, Builder, CastOp, CompareOp, FloatFlags, Function, Inst, Op, Type, UnaryOp, Value,
    eval,
};

use crate::arguments::Arguments;
use crate::bits::{halves, join, map_last_word};
use crate::rewrite::{count_uses, rewrite};
use crate::workarounds::float_folds::opaque;
use crate::{Capabilities, Target};

/// Fuses products into the sums that use them. The driver is forbidden to, because the only way
/// to allow it also lets it rewrite `(a + b) - a`.
///
/// A device that does not fuse an `Fma` gives what the two operations would.
pub fn contract(func: &mut Function) {
    let may_fuse = |inst: &Inst| inst.flags.intersects(FloatFlags::CONTRACT | FloatFlags::FAST);
    let is_sum = |inst: &Inst| matches!(inst.op, Op::Binary(BinaryOp::FAdd | BinaryOp::FSub));
    let uses = count_uses(func);
    rewrite(func, |b, _, inst| {
        if !is_sum(inst) || !may_fuse(inst) {
            return None;
        }
        let is_product = |&side: &usize| {
            let operand = &b.func.values[inst.args[side]];
            operand.op == Op::Binary(BinaryOp::FMul) && may_fuse(operand)
        };
        // Of two products, the one with fewer uses is likelier to vanish.
        let side = (0..2).filter(is_product).min_by_key(|&side| uses[inst.args[side]])?;
        let product = &b.func.values[inst.args[side]].args;
        let mut args = [product[0], product[1], inst.args[1 - side]];
        if inst.op == Op::Binary(BinaryOp::FSub) {
            let negated = if side == 0 { 2 } else { 0 };
            args[negated] = b.unary(UnaryOp::FNeg, args[negated]);
        }
        Some(b.emit(Op::Fma, inst.ty, &args))
    });
}

/// Makes division, roots and bounds as exact as OpenCL's.
pub fn mend(func: &mut Function, target: &Target) {
    use BinaryOp::FDiv;
    let has_rough_roots = |ty| ty == Type::F32 && !target.can(Capabilities::ACCURATE_ROOTS);
    rewrite(func, |b, _, inst| match inst.op {
        Op::Unary(UnaryOp::Sqrt) if has_rough_roots(inst.ty) => Some(refined_root(b, inst.args[0])),
        Op::Unary(op @ (UnaryOp::Log | UnaryOp::Log2))
            if inst.ty == Type::F32 && target.workarounds().flush_logarithms =>
        {
            let bits = b.bitcast(Type::I32, inst.args[0]);
            let is_tiny = b.compare_const(CompareOp::ULt, bits, f32::MIN_POSITIVE.to_bits().into());
            let of_zero = b.constant(inst.ty, f32::NEG_INFINITY.to_bits().into());
            let ordinary = b.unary(op, inst.args[0]);
            Some(b.select(is_tiny, of_zero, ordinary))
        }
        _ if inst.flags.contains(FloatFlags::FAST) => None,
        Op::Unary(UnaryOp::Rsqrt) if has_rough_roots(inst.ty) => {
            Some(total_inverse_root(b, inst.args[0]))
        }
        Op::Cast(CastOp::FResize) if inst.ty == Type::F16 && b.ty(inst.args[0]) == Type::F64 => {
            let odd = odd_float(b, inst.args[0]);
            Some(b.cast(CastOp::FResize, Type::F16, odd))
        }
        Op::Binary(FDiv) if inst.ty == Type::F16 => {
            let [x, y] = [0, 1].map(|at| b.cast(CastOp::FResize, Type::F32, inst.args[at]));
            let quotient = b.binary(FDiv, x, y);
            Some(b.cast(CastOp::FResize, Type::F16, quotient))
        }
        Op::Binary(FDiv) if inst.ty == Type::F32 && target.workarounds().scale_division => {
            Some(scaled_quotient(b, inst.args[0], inst.args[1]))
        }
        Op::Binary(BinaryOp::FMin | BinaryOp::FMax) if target.workarounds().test_bounds_for_nan => {
            // A test that follows the instruction would be dropped as needless.
            let numbers = [[0, 1], [1, 0]].map(|[tested, other]| {
                let is_nan = b.compare(CompareOp::FNe, inst.args[tested], inst.args[tested]);
                b.select(is_nan, inst.args[other], inst.args[tested])
            });
            Some(b.emit(inst.op, inst.ty, &numbers))
        }
        _ => None,
    });
}

/// A double as a float, rounded to odd, so that rounding it again gives the double's nearest half.
/// lavapipe's own conversion to half turns the largest doubles into NaN.
fn odd_float(b: &mut Builder, x: Value) -> Value {
    use BinaryOp::{Add, And, Or};
    const DROPPED: u64 = (1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS)) - 1;
    let [low, high] = halves(b, x);
    let dropped = b.binary_const(And, low, DROPPED);
    // This carries into the last bit that is kept, unless nothing is dropped.
    let sticky = b.binary_const(Add, dropped, DROPPED);
    let low = b.binary(Or, low, sticky);
    let low = b.binary_const(And, low, !DROPPED & u64::from(u32::MAX));
    let odd = join(b, Type::F64, low, high);
    b.cast(CastOp::FResize, Type::F32, odd)
}

/// Devices multiply by the reciprocal, which is flushed to zero for a divisor above 2^126.
fn scaled_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let [limit, quarter, one] =
        [2f32.powi(126), 0.25, 1.0].map(|number| b.constant(Type::F32, number.to_bits().into()));
    if b.func.as_const(y).is_some_and(|bits| f32::from_bits(bits as u32).abs() <= 2f32.powi(126)) {
        return b.binary(BinaryOp::NativeDiv, x, y);
    }
    let size = b.unary(UnaryOp::FAbs, y);
    let huge = b.compare(CompareOp::FLt, limit, size);
    let scale = b.select(huge, quarter, one);
    let [x, y] = [x, y].map(|operand| b.binary(BinaryOp::FMul, operand, scale));
    b.binary(BinaryOp::NativeDiv, x, y)
}

/// Vulkan's own root may be as far out as a reciprocal root and a division together. One step of
/// Newton's method brings this within 2 ulp.
fn refined_root(b: &mut Builder, x: Value) -> Value {
    use BinaryOp::{FMul, Or};
    b.flags = FloatFlags::CONTRACT;
    let inverse = b.unary(UnaryOp::NativeRsqrt, x);
    let rough = b.binary(FMul, x, inverse);
    let (slope, half) =
        (b.binary_const(FMul, inverse, bits(-0.5)), b.constant(Type::F32, bits(0.5)));
    let error = b.emit(Op::Fma, Type::F32, &[rough, slope, half]);
    let root = b.emit(Op::Fma, Type::F32, &[rough, error, rough]);
    let [is_zero, is_infinite, is_positive] = classify(b, x);
    let (nan, zero) = (b.constant(Type::F32, bits(f32::NAN)), with_sign_of(b, 0.0, x));
    let is_own_root = b.binary(Or, is_zero, is_infinite);
    let special = b.select(is_zero, zero, x);
    let root = b.select(is_positive, root, nan);
    b.select(is_own_root, special, root)
}

/// Vulkan's reciprocal root is accurate enough, but defined only for positive numbers.
fn total_inverse_root(b: &mut Builder, x: Value) -> Value {
    let inverse = b.unary(UnaryOp::NativeRsqrt, x);
    let [is_zero, _, is_positive] = classify(b, x);
    let (nan, infinity) =
        (b.constant(Type::F32, bits(f32::NAN)), with_sign_of(b, f32::INFINITY, x));
    let inverse = b.select(is_positive, inverse, nan);
    b.select(is_zero, infinity, inverse)
}

/// Whether a float is zero or denormal, whether it is +∞, and whether it is above zero.
fn classify(b: &mut Builder, x: Value) -> [Value; 3] {
    let (size, zero) = (b.unary(UnaryOp::FAbs, x), b.constant(Type::F32, 0));
    [
        b.compare_const(CompareOp::FLt, size, bits(f32::MIN_POSITIVE)),
        b.compare_const(CompareOp::FEq, x, bits(f32::INFINITY)),
        b.compare(CompareOp::FLt, zero, x),
    ]
}

fn with_sign_of(b: &mut Builder, size: f32, x: Value) -> Value {
    map_last_word(b, x, |b, word| {
        let sign = b.binary_const(BinaryOp::And, word, bits(-0.0));
        b.binary_const(BinaryOp::Or, sign, bits(size))
    })
}

fn bits(number: f32) -> u64 {
    number.to_bits().into()
}

/// Writes `a * b` as `a * b + -0` and `a + b` as `a * 1 + b`, which round the same whether or not
/// they are fused. The constants are hidden, so that the driver cannot go back and then rewrite.
pub fn strict_as_fma(func: &mut Function, arguments: &mut Arguments) {
    use BinaryOp::{FAdd, FMul, FSub};
    rewrite(func, |b, _, inst| {
        let (Op::Binary(op @ (FAdd | FSub | FMul)), &[x, y]) = (inst.op, &inst.args[..]) else {
            return None;
        };
        (!inst.flags.contains(FloatFlags::FAST)).then(|| {
            let number = match op {
                FAdd => 1.0,
                FSub => -1.0,
                _ => -0.0,
            };
            let constant = b.constant(inst.ty, eval::from_float(inst.ty, number));
            let hidden = opaque(b, constant, arguments);
            b.emit(Op::Fma, inst.ty, &if op == FMul { [x, y, hidden] } else { [y, hidden, x] })
        })
    });
}
