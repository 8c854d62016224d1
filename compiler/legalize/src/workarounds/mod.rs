//! Passes that only [some drivers](crate::Workarounds) need.

pub mod bias;
pub mod fences;
pub mod frame;
pub mod long_division;
pub mod mixed_widths;
pub mod negations;
pub mod small_idioms;
pub mod wide_products;

use vkcl_ir::{BinaryOp, Builder, Value};

use crate::FieldSource;
use crate::arguments::Arguments;

/// The same integer, made to depend on a zero that the driver cannot see. Two exclusive
/// ors with it would cancel.
fn disguised(b: &mut Builder, value: Value, arguments: &mut Arguments) -> Value {
    let zero = arguments.word(b, FieldSource::Zero, 0);
    let zero = b.resize(b.ty(value), zero, false);
    b.binary(BinaryOp::Or, zero, value)
}
