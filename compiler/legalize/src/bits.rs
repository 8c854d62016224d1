//! Reinterprets values lane by lane, without vectors that a device might lack.

use smallvec::SmallVec;
use vkcl_ir::{BinaryOp, Builder, CastOp, Op, Type, Value};

/// The scalars of a value, in memory order.
pub type Parts = SmallVec<[Value; 16]>;

/// A 64-bit value as its low and high words.
pub const WORD_PAIR: Type = Type::I32.with_lanes(2);

/// The integer type as wide as one lane of `ty`.
pub fn int_like(ty: Type) -> Type {
    Type::int(ty.lane_bits()).unwrap_or(Type::I32)
}

/// The low and high words of a 64-bit value.
pub fn halves(b: &mut Builder, x: Value) -> [Value; 2] {
    let pair = b.bitcast(WORD_PAIR, x);
    [b.extract(pair, 0), b.extract(pair, 1)]
}

/// The 64-bit value with these words.
pub fn join(b: &mut Builder, ty: Type, low: Value, high: Value) -> Value {
    let pair = b.construct(&[low, high]);
    b.bitcast(ty, pair)
}

/// The same bytes as scalars of type `to`. The parts share one type and fill whole scalars.
pub fn regroup(b: &mut Builder, parts: &[Value], to: Type) -> Parts {
    let (from_bits, to_bits) = (b.ty(parts[0]).lane_bits(), to.lane_bits());
    if from_bits == to_bits {
        return parts.iter().map(|&part| b.bitcast(to, part)).collect();
    }
    let mut out = Parts::new();
    if from_bits == 64 {
        let words: Parts = parts.iter().flat_map(|&part| halves(b, part)).collect();
        return regroup(b, &words, to);
    } else if to_bits == 64 {
        for pair in regroup(b, parts, Type::I32).chunks(2) {
            out.push(join(b, to, pair[0], pair[1]));
        }
    } else if from_bits > to_bits {
        for &part in parts {
            let whole = b.bitcast(int_like(b.ty(part)), part);
            for shift in (0..from_bits).step_by(to_bits as usize) {
                let shifted = b.binary_const(BinaryOp::LShr, whole, shift.into());
                let piece = b.cast(CastOp::Trunc, int_like(to), shifted);
                out.push(b.bitcast(to, piece));
            }
        }
    } else {
        for group in parts.chunks((to_bits / from_bits) as usize) {
            let mut whole = b.constant(int_like(to), 0);
            for (&part, shift) in group.iter().zip((0..).step_by(from_bits as usize)) {
                let piece = b.bitcast(int_like(b.ty(part)), part);
                let wide = b.cast(CastOp::ZExt, int_like(to), piece);
                let shifted = b.binary_const(BinaryOp::Shl, wide, shift);
                whole = b.binary(BinaryOp::Or, whole, shifted);
            }
            out.push(b.bitcast(to, whole));
        }
    }
    out
}

/// The value of type `ty` that has the bytes of `parts`.
pub fn assemble(b: &mut Builder, parts: &[Value], ty: Type) -> Value {
    let lanes = regroup(b, parts, ty.lane());
    b.construct(&lanes[..ty.lanes.into()])
}

/// The low word of an integer of 32 or 64 bits, looking through what only widened it.
pub fn low_word(b: &mut Builder, x: Value) -> Value {
    let inst = &b.func.values[x];
    match inst.op {
        Op::Const(bits) => b.i32(bits as u32),
        Op::Undef => b.func.undef(Type::I32),
        Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)) if inst.ty == Type::I64 => {
            b.cast(op, Type::I32, inst.args[0])
        }
        Op::Cast(CastOp::Bitcast) if b.ty(inst.args[0]) == WORD_PAIR => b.extract(inst.args[0], 0),
        _ => b.cast(CastOp::Trunc, Type::I32, x),
    }
}

/// Changes the bits of a number or, of a double, the word that has the sign.
pub fn map_last_word(
    b: &mut Builder,
    number: Value,
    map: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let ty = b.ty(number);
    if ty == Type::F64 {
        let [low, high] = halves(b, number);
        let high = map(b, high);
        return join(b, ty, low, high);
    }
    let word = b.bitcast(int_like(ty), number);
    let word = map(b, word);
    b.bitcast(ty, word)
}
