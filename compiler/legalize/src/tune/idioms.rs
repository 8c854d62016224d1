//! Peephole rewrites of arithmetic that a GPU's driver leaves slow.

use vkcl_ir::BinaryOp::*;
use vkcl_ir::{Builder, Function, Op, Type, UnaryOp, Value};

use super::replace_binary_ops;

/// `x / sqrt(y)` becomes one reciprocal root and a product, which is within the sum of
/// the two bounds. A 64-bit rotation gets the form that is made the fewest instructions.
pub fn run(func: &mut Function) -> bool {
    replace_binary_ops(func, |b, _, op, [x, y]| match (op, b.func.values[y].op) {
        (FDiv | NativeDiv, Op::Unary(root @ (UnaryOp::Sqrt | UnaryOp::NativeSqrt)))
            if b.ty(y) == Type::F32 =>
        {
            let inverse = if root == UnaryOp::Sqrt { UnaryOp::Rsqrt } else { UnaryOp::NativeRsqrt };
            let inverse = b.unary(inverse, b.func.values[y].args[0]);
            Some(b.binary(FMul, x, inverse))
        }
        (Or | Xor | Add, _)
            if let Some((x, count)) = rotation(b.func, x, y).or(rotation(b.func, y, x)) =>
        {
            Some(funnel_shifts(b, x, count))
        }
        _ => None,
    })
}

/// The 64-bit value and the count, if two values are the parts of a rotation to the right.
fn rotation(func: &Function, left: Value, right: Value) -> Option<(Value, u64)> {
    let shift = |value: Value, op| {
        let inst = Some(&func.values[value]).filter(|it| it.op == Op::Binary(op))?;
        Some((inst.args[0], func.as_const(inst.args[1]).filter(|count| (1..64).contains(count))?))
    };
    let ((x, up), (y, down)) = (shift(left, Shl)?, shift(right, LShr)?);
    (x == y && up + down == 64 && func.ty(x) == Type::I64).then_some((x, down))
}

/// Rotates to the right. Each half of the result is the low word of one 64-bit shift.
fn funnel_shifts(b: &mut Builder, x: Value, count: u64) -> Value {
    let join = |b: &mut Builder, halves: [Value; 2]| {
        let pair = b.construct(&halves);
        b.bitcast(Type::I64, pair)
    };
    let pair = b.bitcast(Type::I32.with_lanes(2), x);
    let [high, low] = [1, 0].map(|lane| b.extract(pair, lane));
    let swapped = join(b, [high, low]);
    if count == 32 {
        return swapped;
    }
    let halves = if count < 32 { [x, swapped] } else { [swapped, x] }.map(|wide| {
        let shifted = b.binary_const(LShr, wide, count % 32);
        b.resize(Type::I32, shifted, false)
    });
    join(b, halves)
}
