//! Keeps a driver from recognising a swap of the bytes of a 16-bit value.
//!
//! The driver finds the swap however it is written, so long as 16-bit values are involved. Every
//! way to write one shifts right by 8, and a count that the driver cannot see costs nothing more.

use vkcl_ir::{BinaryOp, Function, Op, Type};

use crate::Source;
use crate::arguments::Arguments;
use crate::rewrite::{instructions, rewrite};

pub fn disguise(func: &mut Function, arguments: &mut Arguments) {
    if instructions(func).all(|(_, inst)| inst.ty != Type::I16) {
        return;
    }
    rewrite(func, |b, _, inst| match inst.op {
        Op::Binary(op @ (BinaryOp::LShr | BinaryOp::AShr))
            if b.func.as_const(inst.args[1]) == Some(8) =>
        {
            let zero = arguments.word(b, Source::Zero, 0);
            let zero = b.resize(inst.ty, zero, false);
            let count = b.binary(BinaryOp::Add, zero, inst.args[1]);
            Some(b.binary(op, inst.args[0], count))
        }
        _ => None,
    });
}
