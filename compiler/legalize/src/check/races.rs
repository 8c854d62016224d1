//! Finds data races. The test itself is `shaders/library/races.cl`; this gives it its arguments.

use vkcl_ir::{
    AtomicOp, BinaryOp, Builder, CastOp, CompareOp, Func, Function, Inst, Op, Scope, Space, Type,
    UnaryOp, Value, WorkItem, fence, order, scope,
};

use super::Checker;
use super::access::{accessed_type, fits};
use super::coverage::SHARED;
use super::shadow::Shadow;
use super::state::{State, Word};
use crate::arguments::Arguments;
use crate::bits::{Parts, int_like, join, regroup};
use crate::report::cells::{Cells, Stamp};
use crate::report::plan::{CheckPlan, Extent, Fault};
use crate::rewrite::{instructions, when};
use crate::{Checks, Context, FieldSource};

const SYMBOL: &str = "__builtin_check_race(ulong,ulong,uint,uint4,uint8,uint8)";
const FOUND: Type = Type::I32.with_lanes(2);
/// The most bytes that one call takes.
const CHUNK: u32 = 16;

/// The library's test, to be linked.
pub fn declaration() -> Function {
    let [four, eight] = [4, 8].map(|lanes| Type::I32.with_lanes(lanes));
    Function::declare(SYMBOL, vec![Type::I64, Type::I64, Type::I32, four, eight, eight], FOUND)
}

fn stamp(func: &Function, cx: &Context, space: Space) -> Stamp {
    let has_barrier = |scope| {
        instructions(func).any(|(_, inst)| {
            let orders = |flags: u64| flags as u32 & fence_flag(space) != 0;
            inst.op == Op::Barrier(scope) && func.as_const(inst.args[0]).is_none_or(orders)
        })
    };
    let item = cx.variant.enqueued_local_size.iter().product::<u32>().next_power_of_two().ilog2();
    let sub_epoch = if has_barrier(Scope::SubGroup) { 3 } else { 0 };
    let rest = Stamp::BITS - item - sub_epoch;
    let epoch = match space {
        Space::Local => rest,
        _ if has_barrier(Scope::WorkGroup) => rest / 2,
        _ => 1,
    };
    Stamp { item, sub_epoch, epoch }
}

fn fence_flag(space: Space) -> u32 {
    if space == Space::Local { fence::LOCAL } else { fence::GLOBAL }
}

fn is_relaxed(func: &Function, atomic: &Inst) -> bool {
    func.as_const(atomic.args[1]) == Some(order::RELAXED.into())
}

/// Whether work-items may pass data on through atomic operations.
fn has_handoffs(func: &Function) -> bool {
    let atomics = || instructions(func).filter(|(_, inst)| matches!(inst.op, Op::Atomic(..)));
    let has_fence = instructions(func).any(|(_, inst)| inst.op == Op::Fence);
    atomics().any(|(_, inst)| has_fence || !is_relaxed(func, inst))
}

/// What the test is told of one space.
#[derive(Clone, Copy)]
struct Shared {
    stamp: Stamp,
    /// The `i32` index of this work-group, if the space has several.
    group: Value,
    /// The `i64` address of a word for each work-group: one more than the last epoch in which it
    /// has used a fence and an atomic operation.
    handoffs: Value,
}

pub struct Races {
    test: Option<Func>,
    has_handoffs: bool,
    item: Value,
    /// As in [`SHARED`].
    spaces: [Shared; 2],
}

/// An `i32` index from an id and a size in each dimension.
fn linear(b: &mut Builder, id: WorkItem, size: WorkItem) -> Value {
    (0..3).rev().fold(b.i32(0), |outer, dimension| {
        let dimension = b.i32(dimension);
        let [id, size] = [id, size].map(|query| {
            let answer = b.emit(Op::WorkItem(query), Type::I64, &[dimension]);
            b.cast(CastOp::Trunc, Type::I32, answer)
        });
        let scaled = b.binary(BinaryOp::Mul, outer, size);
        b.binary(BinaryOp::Add, scaled, id)
    })
}

impl Races {
    pub fn new(
        func: &mut Function,
        cx: &Context,
        state: &State,
        arguments: &mut Arguments,
        plan: &mut CheckPlan,
    ) -> Self {
        let test = cx.module.functions.iter().find(|(_, it)| it.name == SYMBOL).map(|it| it.0);
        let has_handoffs = test.is_some() && has_handoffs(func);
        let stamps = SHARED.map(|space| stamp(func, cx, space));
        let own_word = if has_handoffs { plan.reserve_in_group(4, 4) } else { 0 };
        state.at_start(func, |b| {
            let groups = [linear(b, WorkItem::GroupId, WorkItem::NumGroups), b.i32(0)];
            let table = arguments.read(b, FieldSource::CheckLaunch, Type::I64);
            let handoffs = [table, state.in_group(b, own_word)];
            let spaces = [0, 1].map(|at| Shared {
                stamp: stamps[at],
                group: groups[at],
                handoffs: handoffs[at],
            });
            let item = linear(b, WorkItem::LocalId, WorkItem::LocalSize);
            Self { test, has_handoffs, item, spaces }
        })
    }

    /// Takes note of a barrier or a fence.
    pub fn synchronize(&self, b: &mut Builder, state: &State, inst: &Inst) {
        let Op::Barrier(scope) = inst.op else { return self.hand_off(b, state, inst) };
        for space in SHARED {
            let flag = b.binary_const(BinaryOp::And, inst.args[0], fence_flag(space).into());
            let orders = b.compare_const(CompareOp::Ne, flag, 0);
            let word =
                if scope == Scope::WorkGroup { Word::Epoch(space) } else { Word::SubEpoch(space) };
            let (count, step) = (state.get(b, word), b.cast(CastOp::ZExt, Type::I32, orders));
            let count = b.binary(BinaryOp::Add, count, step);
            state.set(b, word, count);
            if scope == Scope::WorkGroup {
                let (since, zero) = (state.get(b, Word::SubEpoch(space)), b.i32(0));
                let since = b.select(orders, zero, since);
                state.set(b, Word::SubEpoch(space), since);
            }
        }
    }

    /// Takes note of a fence or an atomic operation. A work-item that has used both may have
    /// released what its group has done so far, and acquired what any other has released.
    pub fn hand_off(&self, b: &mut Builder, state: &State, inst: &Inst) {
        let words: &[Word] = match inst.op {
            _ if !self.has_handoffs => return,
            Op::Fence => &[Word::HasFenced],
            Op::Atomic(..) if is_relaxed(b.func, inst) => &[Word::HasUsedAtomics],
            Op::Atomic(..) => &[Word::HasFenced, Word::HasUsedAtomics],
            _ => return,
        };
        let one = b.i32(1);
        words.iter().for_each(|&word| state.set(b, word, one));
        let [fenced, used] = [Word::HasFenced, Word::HasUsedAtomics].map(|word| state.get(b, word));
        let both = b.binary(BinaryOp::And, fenced, used);
        let both = b.compare_const(CompareOp::Ne, both, 0);
        when(b, both, |b| {
            for (space, Shared { stamp, group, handoffs, .. }) in
                SHARED.into_iter().zip(self.spaces)
            {
                let count = (CheckPlan::LAUNCH_BYTES / 4).min(1 << stamp.group_bits());
                let index = b.binary_const(BinaryOp::And, group, count - 1);
                let index = b.cast(CastOp::ZExt, Type::I64, index);
                let offset = b.binary_const(BinaryOp::Mul, index, 4);
                let address = b.binary(BinaryOp::Add, handoffs, offset);
                let epoch = state.get(b, Word::Epoch(space));
                let args = [
                    b.bitcast(Type::PTR, address),
                    b.i32(order::ACQ_REL),
                    b.i32(scope::DEVICE),
                    b.binary(BinaryOp::Add, epoch, one),
                ];
                b.emit(Op::Atomic(AtomicOp::UMax, Space::Global), Type::I32, &args);
            }
        });
    }
}

/// The bytes of a value as words, in groups of four.
fn chunks(b: &mut Builder, value: Value) -> Vec<Value> {
    let lane = int_like(b.ty(value));
    let mut parts: Parts = b.lanes(value).into_iter().map(|it| b.bitcast(lane, it)).collect();
    let padded = b.ty(value).bytes().next_multiple_of(CHUNK) / lane.bytes();
    parts.resize(padded as usize, b.constant(lane, 0));
    regroup(b, &parts, Type::I32).chunks(4).map(|words| b.construct(words)).collect()
}

impl Checker<'_> {
    /// Checks a load, a store or an atomic operation, if it is `valid`.
    pub(super) fn check_races(
        &mut self,
        b: &mut Builder,
        inst: &Inst,
        pointer: Value,
        valid: Value,
    ) {
        let (Op::Load(vkcl_ir::Access { space, .. })
        | Op::Store(vkcl_ir::Access { space, .. })
        | Op::Atomic(_, space)) = inst.op
        else {
            return;
        };
        let Some(shadow) = self.shadows[pointer] else { return };
        let length = b.i64(accessed_type(b, inst).bytes().into());
        for shared in self.coverage.raced_spaces(pointer, space) {
            let mut applies = valid;
            if let Some(is_covered) = fits(b, shadow.offset, length, shadow.covered) {
                applies = b.binary(BinaryOp::And, applies, is_covered);
            }
            if space == Space::Generic {
                let is_local = shadow.has(b, Extent::LOCAL);
                let is_there =
                    if shared == Space::Local { is_local } else { b.unary(UnaryOp::Not, is_local) };
                applies = b.binary(BinaryOp::And, applies, is_there);
            }
            when(b, applies, |b| {
                let cells = self.coverage.cells(pointer, shared);
                let write = super::access::operands(inst.op)[0].1;
                let stamp = self.races.spaces[usize::from(shared == Space::Local)].stamp;
                let fault = Fault::Race { write, is_local: shared == Space::Local, stamp };
                let site = self.sites.plan.add_site(self.sites.here(b, fault));
                let found = self.test(b, inst, (shared, cells), site, shadow);
                let races = b.compare_const(CompareOp::Ne, found[0], 0);
                when(b, races, |b| {
                    let details = [shadow.offset, length, join(b, Type::I64, found[0], found[1])];
                    self.sites.record_at(b, site, Some(shadow.object), &details);
                });
            });
        }
    }

    /// Gives the stamp and the detail of an access that this one races with, or zeros.
    fn test(
        &self,
        b: &mut Builder,
        inst: &Inst,
        (space, cells): (Space, Cells),
        site: usize,
        shadow: Shadow,
    ) -> [Value; 2] {
        let Shared { handoffs, .. } = self.races.spaces[usize::from(space == Space::Local)];
        let (now, shape) = (self.now(b, inst, space, site), self.shape(b, space, cells));
        let bytes = accessed_type(b, inst).bytes();
        let data = match inst.op {
            Op::Store(_) => chunks(b, inst.args[1]),
            _ => vec![b.constant(Type::I32.with_lanes(4), 0); bytes.div_ceil(CHUNK) as usize],
        };
        let index = b.binary_const(BinaryOp::LShr, shadow.offset, cells.granule.ilog2().into());
        let offset = b.binary_const(BinaryOp::Mul, index, cells.bytes_for(1));
        let first = b.binary(BinaryOp::Add, shadow.cells, offset);
        let test = self.races.test.expect("the program was prepared for the same checks");
        let mut found = [b.i32(0); 2];
        for (start, data) in (0..).step_by(CHUNK as usize).zip(data) {
            let cell = b.binary_const(BinaryOp::Add, first, cells.bytes_for(start.into()));
            let args = [cell, handoffs, b.i32(CHUNK.min(bytes - start)), data, now, shape];
            let this = b.emit(Op::Call(test), FOUND, &args);
            let is_first = b.compare_const(CompareOp::Eq, found[0], 0);
            found = [0, 1].map(|lane| {
                let word = b.extract(this, lane);
                b.select(is_first, word, found[usize::from(lane)])
            });
        }
        found
    }

    fn shape(&self, b: &mut Builder, space: Space, cells: Cells) -> Value {
        let Shared { stamp, .. } = self.races.spaces[usize::from(space == Space::Local)];
        let shape = [
            stamp.item,
            stamp.sub_epoch,
            stamp.epoch,
            self.cx.target.sub_group_size.max(1),
            cells.granule,
            cells.words,
            self.races.has_handoffs.into(),
            u32::from(self.has(Checks::SAME_VALUES)) | u32::from(space == Space::Local) << 1,
        ];
        let shape = shape.map(|number| b.i32(number));
        b.construct(&shape)
    }

    fn now(&self, b: &mut Builder, inst: &Inst, space: Space, site: usize) -> Value {
        let (writes, is_atomic) = match inst.op {
            // OpenCL C 1.2 has no other way to read what atomic functions write.
            Op::Load(access) => (0, access.volatile && inst.ty.bytes() <= 8),
            Op::Store(_) => (1, false),
            op => (if matches!(op, Op::Atomic(AtomicOp::Load, _)) { 0 } else { 2 }, true),
        };
        let words = [Word::SubEpoch(space), Word::Epoch(space), Word::Waits, Word::IsCopying];
        let [sub_epoch, epoch, waits, copying] = words.map(|word| self.state.get(b, word));
        let is_copy = b.compare_const(CompareOp::Ne, copying, 0);
        let kinds = [Stamp::ASYNCHRONOUS, Stamp::PLAIN, Stamp::ATOMIC].map(|kind| b.i32(kind));
        let kind = if is_atomic { kinds[2] } else { b.select(is_copy, kinds[0], kinds[1]) };
        let group = self.races.spaces[usize::from(space == Space::Local)].group;
        let (writes, site) = (b.i32(writes), b.i32(u16::try_from(site + 1).unwrap_or(0).into()));
        b.construct(&[self.races.item, group, sub_epoch, epoch, waits, kind, writes, site])
    }
}
