//! Arithmetic, logic and comparisons.

use rspirv::spirv::Op as Spv;
use vkcl_ir::{BinaryOp, CastOp, CompareOp, Type, UnaryOp, Value};

use super::{Body, Operation};
use crate::read::Result;
use crate::read::binary::{Id, malformed};
use crate::read::types::Sign::{self, Signed, Unsigned};

fn unary(op: Spv) -> Option<UnaryOp> {
    Some(match op {
        Spv::Not | Spv::LogicalNot => UnaryOp::Not,
        Spv::FNegate => UnaryOp::FNeg,
        Spv::BitReverse => UnaryOp::BitReverse,
        _ => return None,
    })
}

fn binary(op: Spv) -> Option<BinaryOp> {
    Some(match op {
        Spv::IAdd => BinaryOp::Add,
        Spv::ISub => BinaryOp::Sub,
        Spv::IMul => BinaryOp::Mul,
        Spv::SDiv => BinaryOp::SDiv,
        Spv::UDiv => BinaryOp::UDiv,
        Spv::SRem => BinaryOp::SRem,
        Spv::UMod => BinaryOp::URem,
        Spv::BitwiseAnd | Spv::LogicalAnd => BinaryOp::And,
        Spv::BitwiseOr | Spv::LogicalOr => BinaryOp::Or,
        Spv::BitwiseXor => BinaryOp::Xor,
        Spv::FAdd => BinaryOp::FAdd,
        Spv::FSub => BinaryOp::FSub,
        Spv::FMul => BinaryOp::FMul,
        Spv::FDiv => BinaryOp::FDiv,
        _ => return None,
    })
}

fn shift(op: Spv) -> Option<BinaryOp> {
    Some(match op {
        Spv::ShiftLeftLogical => BinaryOp::Shl,
        Spv::ShiftRightLogical => BinaryOp::LShr,
        Spv::ShiftRightArithmetic => BinaryOp::AShr,
        _ => return None,
    })
}

/// A comparison as one of the IR's.
enum Comparison {
    Direct(CompareOp),
    /// With the operands exchanged.
    Swapped(CompareOp),
    /// The opposite of another.
    Not(Spv),
}

fn comparison(op: Spv) -> Option<Comparison> {
    use CompareOp::*;
    use Comparison::*;
    Some(match op {
        Spv::IEqual | Spv::LogicalEqual | Spv::PtrEqual => Direct(Eq),
        Spv::INotEqual | Spv::LogicalNotEqual | Spv::PtrNotEqual => Direct(Ne),
        Spv::SLessThan => Direct(SLt),
        Spv::SLessThanEqual => Direct(SLe),
        Spv::SGreaterThan => Swapped(SLt),
        Spv::SGreaterThanEqual => Swapped(SLe),
        Spv::ULessThan => Direct(ULt),
        Spv::ULessThanEqual => Direct(ULe),
        Spv::UGreaterThan => Swapped(ULt),
        Spv::UGreaterThanEqual => Swapped(ULe),
        Spv::FOrdEqual => Direct(FEq),
        Spv::FUnordNotEqual => Direct(FNe),
        Spv::FOrdLessThan => Direct(FLt),
        Spv::FOrdLessThanEqual => Direct(FLe),
        Spv::FOrdGreaterThan => Swapped(FLt),
        Spv::FOrdGreaterThanEqual => Swapped(FLe),
        Spv::FUnordEqual => Not(Spv::FOrdNotEqual),
        Spv::FUnordLessThan => Not(Spv::FOrdGreaterThanEqual),
        Spv::FUnordLessThanEqual => Not(Spv::FOrdGreaterThan),
        Spv::FUnordGreaterThan => Not(Spv::FOrdLessThanEqual),
        Spv::FUnordGreaterThanEqual => Not(Spv::FOrdLessThan),
        _ => return None,
    })
}

/// The relational function of OpenCL C that an instruction is.
fn relational(op: Spv) -> Option<&'static str> {
    Some(match op {
        Spv::IsNan => "isnan",
        Spv::IsInf => "isinf",
        Spv::IsFinite => "isfinite",
        Spv::IsNormal => "isnormal",
        Spv::SignBitSet => "signbit",
        Spv::Ordered => "isordered",
        Spv::Unordered => "isunordered",
        Spv::LessOrGreater | Spv::FOrdNotEqual => "islessgreater",
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub(super) fn arithmetic(&mut self, it: Operation<'_>) -> Result<Option<Value>> {
        let ty = it.ty.ir();
        Ok(Some(if let Some(op) = binary(it.op) {
            let [a, b] = self.values(it.operands)?;
            self.b.binary(op, a, b)
        } else if let Some(op) = unary(it.op) {
            let [x] = self.values(it.operands)?;
            self.b.unary(op, x)
        } else if let Some(op) = shift(it.op) {
            let [x, count] = self.values(it.operands)?;
            let count = self.b.resize(ty, count, false);
            self.b.binary(op, x, count)
        } else if let Some(comparison) = comparison(it.op) {
            let [a, b] = self.values(it.operands)?;
            match comparison {
                Comparison::Direct(op) => self.b.compare(op, a, b),
                Comparison::Swapped(op) => self.b.compare(op, b, a),
                Comparison::Not(op) => {
                    let opposite = self.operation(Operation { op, ..it })?;
                    self.b.unary(UnaryOp::Not, opposite)
                }
            }
        } else if let Some(name) = relational(it.op) {
            self.relational(name, it.operands)?
        } else {
            return self.compound(it);
        }))
    }

    fn relational(&mut self, name: &str, ids: &[Id]) -> Result<Value> {
        let args = self.args(ids, Signed)?;
        let Some(ty) = args.first().map(|arg| self.b.ty(arg.value)) else { return malformed() };
        let bits = if ty.is_vector() { ty.lane_bits() } else { 32 };
        let Some(result) = Type::int(bits) else { return malformed() };
        let truth = self.builtin(name, result.with_lanes(ty.lanes), &args);
        Ok(self.b.compare_const(CompareOp::Ne, truth, 0))
    }

    /// The operations that are several of the IR's, or a built-in function.
    fn compound(&mut self, it: Operation<'_>) -> Result<Option<Value>> {
        let ty = it.ty.ir();
        Ok(Some(match (it.op, it.operands) {
            (Spv::SNegate, &[x]) => {
                let (zero, x) = (self.b.constant(ty, 0), self.value(x)?);
                self.b.binary(BinaryOp::Sub, zero, x)
            }
            (Spv::BitCount, &[x]) => {
                let x = self.value(x)?;
                let count = self.b.unary(UnaryOp::Popcount, x);
                self.b.resize(ty, count, false)
            }
            (Spv::VectorTimesScalar, &[vector, scalar]) => {
                let [vector, scalar] = self.values(&[vector, scalar])?;
                let factor = self.b.splat(scalar, ty.lanes);
                self.b.binary(BinaryOp::FMul, vector, factor)
            }
            (Spv::FRem, ids) => self.builtin_of("fmod", ty, ids, Signed)?,
            (Spv::FMod, &[a, b]) => self.float_modulo(ty, a, b)?,
            (Spv::SMod, ids) => {
                let [a, b] = self.values(ids)?;
                let rest = self.b.binary(BinaryOp::SRem, a, b);
                let signs = self.b.binary(BinaryOp::Xor, rest, b);
                let opposed = self.b.compare_const(CompareOp::SLt, signs, 0);
                self.wrap_remainder(rest, b, opposed, CompareOp::Ne, BinaryOp::Add)
            }
            (Spv::Dot, &[a, b]) => self.dot(ty, a, b)?,
            (Spv::IAddCarry | Spv::ISubBorrow | Spv::UMulExtended | Spv::SMulExtended, ids) => {
                let [a, b] = self.values(ids)?;
                let halves = self.extended(it.op, a, b);
                self.aggregate(it.ty, &halves)?
            }
            (Spv::BitFieldInsert, &[base, insert, offset, count]) => {
                self.bit_field("bitfield_insert", ty, &[base, insert], [offset, count], Unsigned)?
            }
            (Spv::BitFieldSExtract, &[base, offset, count]) => {
                self.bit_field("bitfield_extract_signed", ty, &[base], [offset, count], Signed)?
            }
            (Spv::BitFieldUExtract, &[base, offset, count]) => {
                self.bit_field("bitfield_extract_unsigned", ty, &[base], [offset, count], Unsigned)?
            }
            (Spv::SDot | Spv::SDotAccSat, _) => self.integer_dot(it, [Signed; 2])?,
            (Spv::UDot | Spv::UDotAccSat, _) => self.integer_dot(it, [Unsigned; 2])?,
            (Spv::SUDot | Spv::SUDotAccSat, _) => self.integer_dot(it, [Signed, Unsigned])?,
            _ => return Ok(None),
        }))
    }

    /// Adds the divisor to a remainder that is not zero and whose sign is `opposed` to it.
    fn wrap_remainder(
        &mut self,
        rest: Value,
        divisor: Value,
        opposed: Value,
        differs: CompareOp,
        add: BinaryOp,
    ) -> Value {
        let inexact = self.b.compare_const(differs, rest, 0);
        let wraps = self.b.binary(BinaryOp::And, inexact, opposed);
        let sum = self.b.binary(add, rest, divisor);
        self.b.select(wraps, sum, rest)
    }

    fn float_modulo(&mut self, ty: Type, a: Id, b: Id) -> Result<Value> {
        let (rest, divisor) = (self.builtin_of("fmod", ty, &[a, b], Signed)?, self.value(b)?);
        let [low, high] = [rest, divisor].map(|x| self.b.compare_const(CompareOp::FLt, x, 0));
        let opposed = self.b.compare(CompareOp::Ne, low, high);
        let rest = self.wrap_remainder(rest, divisor, opposed, CompareOp::FNe, BinaryOp::FAdd);
        Ok(self.builtin("copysign", ty, &[rest, divisor].map(|x| self.number(x, Signed))))
    }

    /// OpenCL C's `dot` takes up to four lanes.
    fn dot(&mut self, ty: Type, a: Id, b: Id) -> Result<Value> {
        let (a, b) = (self.all_lanes(&[a])?, self.all_lanes(&[b])?);
        let parts: Vec<_> = (a.chunks(4).zip(b.chunks(4)))
            .map(|(a, b)| {
                let vectors = [self.b.construct(a), self.b.construct(b)];
                self.builtin("dot", ty, &vectors.map(|x| self.number(x, Signed)))
            })
            .collect();
        Ok(parts[1..].iter().fold(parts[0], |sum, &part| self.b.binary(BinaryOp::FAdd, sum, part)))
    }

    /// The low and high halves of a result that is twice as wide as its operands.
    fn extended(&mut self, op: Spv, a: Value, b: Value) -> [Value; 2] {
        let (low, carry) = match op {
            Spv::UMulExtended | Spv::SMulExtended => {
                let high =
                    if op == Spv::UMulExtended { BinaryOp::UMulHi } else { BinaryOp::SMulHi };
                return [BinaryOp::Mul, high].map(|op| self.b.binary(op, a, b));
            }
            Spv::IAddCarry => {
                let sum = self.b.binary(BinaryOp::Add, a, b);
                (sum, self.b.compare(CompareOp::ULt, sum, a))
            }
            _ => (self.b.binary(BinaryOp::Sub, a, b), self.b.compare(CompareOp::ULt, a, b)),
        };
        [low, self.b.cast(CastOp::ZExt, self.b.ty(a), carry)]
    }

    fn bit_field(
        &mut self,
        name: &str,
        ty: Type,
        ids: &[Id],
        range: [Id; 2],
        sign: Sign,
    ) -> Result<Value> {
        let mut args = self.args(ids, sign)?;
        for id in range {
            args.push(self.unsigned(id, Type::I32)?);
        }
        Ok(self.builtin(name, ty, &args))
    }

    fn integer_dot(&mut self, it: Operation<'_>, signs: [Sign; 2]) -> Result<Value> {
        let (ty, bytes) = (it.ty.ir(), Type::I8.with_lanes(4));
        let &[a, b, ref rest @ ..] = it.operands else { return malformed() };
        let [a, b] = self.values(&[a, b])?.map(|x| self.b.bitcast(bytes, x));
        let sum =
            self.builtin("dot", Type::I32, &[self.number(a, signs[0]), self.number(b, signs[1])]);
        let sum = self.b.resize(ty, sum, signs[0] == Signed);
        match (it.op, rest) {
            (Spv::SDot | Spv::UDot | Spv::SUDot, _) => Ok(sum),
            (_, &[total, ..]) => {
                let terms = [sum, self.value(total)?];
                Ok(self.builtin("add_sat", ty, &terms.map(|x| self.number(x, signs[0]))))
            }
            _ => malformed(),
        }
    }
}
