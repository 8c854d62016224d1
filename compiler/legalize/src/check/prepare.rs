//! Marks, in a program that is not yet optimised, what optimisation would hide from the checker.

use std::mem::take;

use cranelift_entity::SecondaryMap;
use vkcl_ir::analysis::{Cfg, Dominators, Loops};
use vkcl_ir::{
    Access, AtomicOp, BinaryOp, Builder, Check, CompareOp, Func, Function, Inst, Loc, Module, Op,
    Scalar, Space, Terminator, Type, Unroll, Value,
};

use super::races;
use crate::Checks;
use crate::report::paths;
use crate::rewrite::prologue;

/// `is_own` tells the program's functions from the library's, which is linked again afterwards.
pub fn prepare_checks(module: &mut Module, checks: Checks, is_own: impl Fn(Func) -> bool) {
    for (id, func) in &mut module.functions {
        if func.is_declaration() {
            continue;
        }
        mark_uses(func, checks, is_own(id));
        if is_own(id) && checks.contains(Checks::UNINITIALIZED) {
            mark_branches(func);
            mark_slots(func);
        }
        if is_own(id) && checks.contains(Checks::RACES) {
            keep_loops(func, &is_own);
        }
    }
    paths::number(module, is_own);
    if checks.contains(Checks::RACES) {
        module.functions.push(races::declaration());
    }
}

/// The test for races is long, and a driver takes minutes over the hundreds of an unrolled loop.
fn keep_loops(func: &mut Function, is_own: impl Fn(Func) -> bool) {
    let cfg = Cfg::new(func);
    let loops = Loops::new(&cfg, &Dominators::new(&cfg));
    for &block in cfg.order() {
        let may_race = func.blocks[block].insts.iter().map(|&it| &func.values[it]).any(|inst| {
            let has_pointer = inst.args.iter().any(|&arg| func.ty(arg) == Type::PTR);
            match inst.op {
                Op::Load(access) | Op::Store(access) => {
                    !matches!(access.space, Space::Private | Space::Constant)
                }
                Op::Call(callee) => has_pointer || is_own(callee),
                op => matches!(op, Op::Atomic(..) | Op::Copy { .. }),
            }
        });
        for header in loops.around(block).filter(|_| may_race) {
            func.blocks[header].unroll = Unroll::Never;
        }
    }
}

fn mark(b: &mut Builder, check: Check, args: &[Value]) {
    b.emit(Op::Check(check), Type::VOID, args);
}

/// The library stores what it is given, but divides only as it must.
fn mark_uses(func: &mut Function, checks: Checks, is_own: bool) {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    let marks_stores = checks.contains(Checks::UNINITIALIZED);
    for block in func.blocks.keys() {
        let mut b = Builder::new(func, block);
        for value in take(&mut b.func.blocks[block].insts) {
            let Inst { op, args, loc, .. } = b.func.values[value].clone();
            b.loc = loc;
            match op {
                Op::Atomic(AtomicOp::Load, _) => {}
                Op::Store(Access { space, .. }) | Op::Atomic(_, space) if marks_stores => {
                    mark_store(&mut b, space, args[0], args[args.len() - 1]);
                }
                Op::Binary(SDiv | UDiv | SRem | URem)
                    if is_own && checks.contains(Checks::DIVISION) =>
                {
                    mark_division(&mut b, args[1]);
                }
                _ => {}
            }
            b.func.blocks[block].insts.push(value);
        }
    }
}

/// A mark on a pointer would keep the variable that it points to in memory.
fn mark_store(b: &mut Builder, space: Space, pointer: Value, value: Value) {
    if matches!(b.ty(value).scalar, Scalar::Ptr | Scalar::Image) {
        return;
    }
    let is_global = match space {
        Space::Global => b.bool(true),
        Space::Generic => b.emit(Op::IsSpace(Space::Global), Type::BOOL, &[pointer]),
        _ => return,
    };
    mark(b, Check::Stored, &[value, is_global]);
}

fn mark_division(b: &mut Builder, divisor: Value) {
    let mut is_zero = None;
    for lane in b.lanes(divisor) {
        if b.func.as_const(lane).is_none_or(|bits| bits == 0) {
            let this = b.compare_const(CompareOp::Eq, lane, 0);
            is_zero = Some(is_zero.map_or(this, |other| b.binary(BinaryOp::Or, other, this)));
        }
    }
    if let Some(is_zero) = is_zero {
        mark(b, Check::Division, &[is_zero]);
    }
}

fn mark_branches(func: &mut Function) {
    // The result of `&&` or `?:` has no line of its own, so it takes that of what it came from.
    let mut lines = SecondaryMap::<_, Option<Loc>>::new();
    let last_line = |insts: &[Value]| insts.last().map(|&value| func.values[value].loc);
    for &block in Cfg::new(func).order() {
        let data = &func.blocks[block];
        lines[block] = last_line(&data.insts).or(lines[block]);
        for edge in data.term.edges() {
            lines[edge.block] = lines[edge.block].or(lines[block]);
        }
    }
    for block in func.blocks.keys() {
        if let Terminator::Branch(value, _) | Terminator::Switch { value, .. } =
            func.blocks[block].term
        {
            let loc = lines[block].unwrap_or(func.loc);
            mark(&mut Builder { loc, ..Builder::new(func, block) }, Check::Branch, &[value]);
        }
    }
}

fn mark_slots(func: &mut Function) {
    prologue(func, |b| {
        b.loc = b.func.loc;
        for slot in b.func.slots.keys() {
            let (size, align) = (b.func.slots[slot].size, b.func.slots[slot].align);
            let start = b.emit(Op::SlotAddr(slot), Type::PTR, &[]);
            let byte = b.emit(Op::Check(Check::Uninitialized), Type::I8, &[]);
            let size = b.i64(size.into());
            b.emit(Op::Fill(Access::new(Space::Private, align)), Type::VOID, &[start, byte, size]);
        }
    });
}
