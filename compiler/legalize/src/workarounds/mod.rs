//! Passes that only [some drivers](crate::Workarounds) need.

pub mod bias;
pub mod fences;
pub mod float_folds;
pub mod frame;
pub mod long_division;
pub mod mixed_widths;
pub mod negations;
pub mod overflow_tests;
pub mod rotations;
pub mod small_idioms;
pub mod three_way;
pub mod wide_products;

use vkcl_ir::{BinaryOp, Builder, Inst, Type, Value};

use crate::FieldSource;
use crate::arguments::Arguments;

/// The same integer, made to depend on a zero that the driver cannot see. An inclusive or would
/// leave a constant's set bits in view, and exclusive ors would cancel in a value disguised twice.
fn disguised(b: &mut Builder, value: Value, arguments: &mut Arguments) -> Value {
    let zero = hidden_zero(b, b.ty(value), arguments);
    let op = if b.func.as_const(value).is_some() { BinaryOp::Xor } else { BinaryOp::Or };
    b.binary(op, zero, value)
}

/// The same instruction, with one operand disguised.
fn with_disguised(b: &mut Builder, inst: &Inst, at: usize, arguments: &mut Arguments) -> Value {
    let mut args = inst.args.clone();
    args[at] = disguised(b, args[at], arguments);
    b.emit(inst.op, inst.ty, &args)
}

fn hidden_zero(b: &mut Builder, ty: Type, arguments: &mut Arguments) -> Value {
    let zero = arguments.word(b, FieldSource::Zero, 0);
    b.resize(ty, zero, false)
}
