//! Keeps a driver from seeing a signed word times 2^31, which it takes for one times -2^31.
//!
//! The driver multiplies factors out, so `(x << 30) + (x << 30)` is such a product too. Every
//! factor near that size is disguised, and so is one that unrolling a loop could make constant.

use cranelift_entity::SecondaryMap;
use vkcl_ir::analysis::Cfg;
use vkcl_ir::{BinaryOp, CastOp, Function, Inst, Op, Type, Value};

use super::disguised;
use crate::arguments::Arguments;
use crate::rewrite::rewrite;

const NEAR: std::ops::Range<u64> = 1 << 28..1 << 32;

/// For each 64-bit value that is about a signed word times a constant, the size of that constant.
type Factors = SecondaryMap<Value, Option<u64>>;

pub fn hide(func: &mut Function, arguments: &mut Arguments) {
    use BinaryOp::{AShr, Mul, SDiv, Shl};
    let factors = factors(func);
    rewrite(func, |b, value, inst| {
        let Op::Binary(op @ (Mul | Shl | AShr | SDiv)) = inst.op else { return None };
        let operands = &b.func.values[value].args;
        let word = usize::from(op == Mul && factors[operands[0]].is_none());
        let (other, _) = (operands[1 - word], factors[operands[word]]?);
        let is_risky = match b.func.values[other].op {
            Op::Const(_) => factors[value].is_some_and(|factor| NEAR.contains(&factor)),
            Op::Param | Op::Binary(Shl) if op == Mul => factors[other] != Some(1),
            _ => op == Shl,
        };
        let other = is_risky.then(|| disguised(b, inst.args[1 - word], arguments))?;
        Some(b.binary(op, inst.args[word], other))
    });
}

fn factors(func: &Function) -> Factors {
    let mut factors = Factors::new();
    for &block in Cfg::new(func).order() {
        for &value in &func.blocks[block].insts {
            factors[value] = factor(func, &factors, &func.values[value]);
        }
        for edge in func.blocks[block].term.edges() {
            for (&param, &arg) in func.blocks[edge.block].params.iter().zip(&edge.args) {
                factors[param] = factors[param].max(factors[arg]);
            }
        }
    }
    factors
}

fn factor(func: &Function, factors: &Factors, inst: &Inst) -> Option<u64> {
    use BinaryOp::{AShr, Mul, SDiv, Shl};
    let greatest = || inst.args.iter().filter_map(|&arg| factors[arg]).max();
    let constant = || inst.args.iter().rev().find_map(|&arg| func.as_const(arg));
    let size = |bits: u64| bits.cast_signed().unsigned_abs();
    match inst.op {
        _ if inst.ty != Type::I64 => None,
        Op::Cast(CastOp::SExt) => Some(1),
        Op::Binary(Mul) => greatest()?.checked_mul(size(constant()?)),
        Op::Binary(Shl) => greatest()?.checked_mul(1 << (constant()? % 64)),
        Op::Binary(AShr) => Some((greatest()? >> (constant().unwrap_or(0) % 64)).max(1)),
        Op::Binary(SDiv) => Some(greatest()?.checked_div(size(constant().unwrap_or(1)))?.max(1)),
        Op::Binary(_) | Op::Unary(_) | Op::Select => greatest(),
        _ => None,
    }
}
