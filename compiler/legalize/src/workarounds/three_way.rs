//! Keeps a driver from seeing a three-way comparison of integers, which it then cannot compile.
//!
//! It finds one in `(a > b) - (a < b)`, in a chain of `?:` and in early returns alike. All of them
//! compare the same two values twice, so each such comparison gets an operand of its own.

use rustc_hash::FxHashSet;
use vkcl_ir::CompareOp::{Eq, Ne, SLe, SLt, ULe, ULt};
use vkcl_ir::{BinaryOp, Function, Inst, Op, Value};

use super::hidden_zero;
use crate::arguments::Arguments;
use crate::rewrite::{instructions, rewrite};

/// Where a comparison cuts the line of a value's numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Cut {
    value: Value,
    /// What the place counts from, unless that is zero.
    origin: Option<Value>,
    /// In halves. It is even for a test of equality, and odd for one of order.
    place: u128,
}

impl Cut {
    fn of(func: &Function, inst: &Inst) -> Option<Self> {
        let step = match inst.op {
            Op::Compare(Eq | Ne) => 0,
            Op::Compare(SLt | ULt) => -1,
            Op::Compare(SLe | ULe) => 1,
            _ => return None,
        };
        let rank = |value: Value| (func.as_const(value).is_some(), value);
        let (x, y) = (inst.args[0], inst.args[1]);
        let (value, other, step) = if rank(x) < rank(y) { (x, y, step) } else { (y, x, -step) };
        let constant = func.as_const(other);
        let place = 2 * u128::from(constant.unwrap_or(0));
        Some(Self { value, origin: constant.is_none().then_some(other), place }.moved(func, step))
    }

    fn moved(self, func: &Function, step: i128) -> Self {
        let mask = u128::from(func.ty(self.value).mask()) << 1 | 1;
        Self { place: self.place.wrapping_add_signed(step) & mask, ..self }
    }
}

pub fn hide(func: &mut Function, arguments: &mut Arguments) {
    let cuts: FxHashSet<_> = instructions(func).filter_map(|(_, it)| Cut::of(func, it)).collect();
    rewrite(func, |b, value, inst| {
        let cut = Cut::of(b.func, &b.func.values[value]).filter(|cut| cut.place % 2 == 1)?;
        [-2, -1, 1, 2].into_iter().find(|&step| cuts.contains(&cut.moved(b.func, step)))?;
        // Neighbours need different disguises, and an or would merge with one that the value has.
        let op = if cut.place % 4 == 1 { BinaryOp::Sub } else { BinaryOp::Add };
        let at = usize::from(b.func.values[value].args[0] != cut.value);
        let zero = hidden_zero(b, b.ty(cut.value), arguments);
        let mut args = inst.args.clone();
        args[at] = b.binary(op, args[at], zero);
        Some(b.emit(inst.op, inst.ty, &args))
    });
}
