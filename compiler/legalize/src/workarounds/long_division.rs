//! Divides 64-bit integers in the shader's own code, for a driver whose subroutine is slower.

use vkcl_ir::{BinaryOp, Block, Builder, CastOp, CompareOp, Function, Op, Type, Value};

use crate::bits::low_word;
use crate::division::with_sign;
use crate::rewrite::{if_else, rewrite};

/// Makes up for the errors of two conversions, a reciprocal and a product, so that no estimate of
/// a quotient is too large. None is then more than 2^-19 too small.
const NEARLY_ONE: f32 = 1.0 - 1.0 / (1 << 20) as f32;
/// So many estimates leave less than twice the divisor.
const ESTIMATES: u32 = 4;

pub fn expand(func: &mut Function) {
    use BinaryOp::{Mul, SDiv, SRem, Sub, UDiv, URem};
    // A quotient and its remainder are often wanted together.
    let mut latest: Option<((Block, Value, Value, bool), Value)> = None;
    rewrite(func, |b, _, inst| {
        let (Op::Binary(op @ (SDiv | SRem | UDiv | URem)), Type::I64) = (inst.op, inst.ty) else {
            return None;
        };
        let (x, y, signed) = (inst.args[0], inst.args[1], matches!(op, SDiv | SRem));
        let quotient = match latest {
            Some((key, quotient)) if key == (b.block, x, y, signed) => quotient,
            _ if signed => signed_quotient(b, x, y),
            _ => unsigned_quotient(b, x, y),
        };
        latest = Some(((b.block, x, y, signed), quotient));
        if matches!(op, SDiv | UDiv) {
            return Some(quotient);
        }
        let multiple = b.binary(Mul, quotient, y);
        Some(b.binary(Sub, x, multiple))
    });
}

fn signed_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let [x_sign, y_sign] = [x, y].map(|it| b.binary_const(BinaryOp::AShr, it, 63));
    let (x, y) = (with_sign(b, x, x_sign), with_sign(b, y, y_sign));
    let (quotient, sign) = (unsigned_quotient(b, x, y), b.binary(BinaryOp::Xor, x_sign, y_sign));
    with_sign(b, quotient, sign)
}

fn unsigned_quotient(b: &mut Builder, x: Value, y: Value) -> Value {
    let both = b.binary(BinaryOp::Or, x, y);
    let are_words = b.compare_const(CompareOp::ULe, both, u32::MAX.into());
    if_else(b, are_words, Type::I64, |b, are_words| {
        if !are_words {
            return by_estimates(b, x, y);
        }
        let [x, y] = [x, y].map(|it| low_word(b, it));
        let quotient = b.binary(BinaryOp::UDiv, x, y);
        b.cast(CastOp::ZExt, Type::I64, quotient)
    })
}

fn by_estimates(b: &mut Builder, mut rest: Value, y: Value) -> Value {
    let nearly_one = b.constant(Type::F32, NEARLY_ONE.to_bits().into());
    let divisor = b.cast(CastOp::UToF, Type::F32, y);
    let reciprocal = b.binary(BinaryOp::NativeDiv, nearly_one, divisor);
    let mut quotient = b.i64(0);
    for _ in 0..ESTIMATES {
        let dividend = b.cast(CastOp::UToF, Type::F32, rest);
        let estimate = b.binary(BinaryOp::FMul, dividend, reciprocal);
        let estimate = b.cast(CastOp::FToU, Type::I64, estimate);
        let multiple = b.binary(BinaryOp::Mul, estimate, y);
        rest = b.binary(BinaryOp::Sub, rest, multiple);
        quotient = b.binary(BinaryOp::Add, quotient, estimate);
    }
    let goes_again = b.compare(CompareOp::ULe, y, rest);
    let last = b.cast(CastOp::ZExt, Type::I64, goes_again);
    b.binary(BinaryOp::Add, quotient, last)
}
