//! Divides 64-bit integers by constants with a multiplication, as in Granlund and Montgomery,
//! "Division by Invariant Integers using Multiplication" (1994). Drivers do so only for words.

use vkcl_ir::{BinaryOp, Builder, Function, Op, Type, Value};

use crate::expand::high_product;
use crate::rewrite::rewrite;

/// Runs after narrowing, which does better where the dividend fits in a word.
pub fn by_constants(func: &mut Function) {
    use BinaryOp::*;
    rewrite(func, |b, _, inst| {
        let Op::Binary(op @ (SDiv | SRem | UDiv | URem)) = inst.op else { return None };
        let (x, divisor) = (inst.args[0], b.func.as_const(inst.args[1])?);
        let signed = matches!(op, SDiv | SRem);
        let size = if signed { (divisor as i64).unsigned_abs() } else { divisor };
        if inst.ty != Type::I64 || size < 2 {
            return None;
        }
        let quotient = if signed {
            let sign = b.binary_const(AShr, x, 63);
            let magnitude = with_sign(b, x, sign);
            let quotient = unsigned_quotient(b, magnitude, size);
            let sign = b.binary_const(Xor, sign, (divisor as i64 >> 63) as u64);
            with_sign(b, quotient, sign)
        } else {
            unsigned_quotient(b, x, size)
        };
        if matches!(op, SDiv | UDiv) {
            return Some(quotient);
        }
        let multiple = b.binary_const(Mul, quotient, divisor);
        Some(b.binary(Sub, x, multiple))
    });
}

/// `x`, negated if `sign` is all ones.
pub fn with_sign(b: &mut Builder, x: Value, sign: Value) -> Value {
    let flipped = b.binary(BinaryOp::Xor, x, sign);
    b.binary(BinaryOp::Sub, flipped, sign)
}

/// The reciprocal has 65 bits. Its leading one is added back as `x`, halved so as not to overflow.
fn unsigned_quotient(b: &mut Builder, x: Value, divisor: u64) -> Value {
    let (bits, divisor) = ((divisor - 1).ilog2() + 1, u128::from(divisor));
    let reciprocal = b.i64(((((1 << bits) - divisor) << 64) / divisor + 1) as u64);
    let high = high_product(b, x, reciprocal, false);
    let rest = b.binary(BinaryOp::Sub, x, high);
    let half = b.binary_const(BinaryOp::LShr, rest, 1);
    let mean = b.binary(BinaryOp::Add, high, half);
    b.binary_const(BinaryOp::LShr, mean, (bits - 1).into())
}
