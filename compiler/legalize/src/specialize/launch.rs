//! Binds a kernel to one kind of launch: arguments and work-item functions become constants,
//! Vulkan's built-in inputs, or reads of the argument block.
//!
//! Pointer and image parameters stay, since later passes ask where a value came from.

use cranelift_entity::SecondaryMap;
use vkcl_ir::analysis::routine_entries;
use vkcl_ir::{
    Access, ArgInfo, ArgKind, BinaryOp, Builder, Builtin, CastOp, CompareOp, Function, ImageField,
    Op, SlotData, Space, Terminator, Type, Value, WorkItem,
};

use crate::arguments::Arguments;
use crate::rewrite::{instructions, prologue, rewrite, rewrite_with};
use crate::{Context, Facts, FieldSource};

/// Binds the kernel, and gives the shader's work-group size.
///
/// Drivers may end a sub-group at the end of each row of a work-group, whereas OpenCL's are full
/// but for the last. A kernel that can tell gets a work-group of one row.
pub fn bind(func: &mut Function, cx: &Context, arguments: &mut Arguments) -> [u32; 3] {
    let flat = instructions(func).any(|(_, inst)| {
        use WorkItem::{SubGroupId, SubGroupLocalId};
        matches!(inst.op, Op::SubGroup(_) | Op::WorkItem(SubGroupId | SubGroupLocalId))
            || inst.op == Op::Barrier(vkcl_ir::Scope::SubGroup)
    });
    if cx.variant.is_regrouped {
        skip_overhang(func);
    }
    let params = func.blocks[Function::ENTRY].params.clone();
    let mut replaced = SecondaryMap::new();
    prologue(func, |b| {
        for (index, (&param, arg)) in (0..).zip(params.iter().zip(cx.args)) {
            replaced[param] = argument(b, cx, arguments, index, arg, b.ty(param));
        }
    });
    let mut launch = Launch { cx, arguments, flat };
    rewrite_with(func, replaced, |b, _, inst| match inst.op {
        Op::WorkItem(item) => Some(launch.work_item(b, item, inst.args.first().copied())),
        Op::ImageQuery(field) => {
            let index = params.iter().position(|&param| param == inst.args[0])?;
            Some(match field {
                ImageField::State => b.i32(cx.variant.arg_states[index]),
                _ => launch.arguments.word(b, FieldSource::Image(index as u32, field), 0),
            })
        }
        _ => None,
    });
    if flat { [cx.group_items(), 1, 1] } else { cx.variant.local_size }
}

/// Ends the work-items that lie past the global size along the first axis.
fn skip_overhang(func: &mut Function) {
    let own = routine_entries(func).find(|&(id, _)| id == 0).map(|(_, block)| block);
    let (start, [body, end]) = (own.unwrap_or(Function::ENTRY), [(); 2].map(|()| func.add_block()));
    // A routine starts with its `Enter`.
    func.blocks[body].insts = func.blocks[start].insts.split_off(usize::from(own.is_some()));
    func.blocks[body].term = std::mem::take(&mut func.blocks[start].term);
    func.blocks[end].term = Terminator::Return(None);
    let mut b = Builder::new(func, start);
    let axis = b.i32(0);
    let [id, offset, size] = [WorkItem::GlobalId, WorkItem::GlobalOffset, WorkItem::GlobalSize]
        .map(|query| b.emit(Op::WorkItem(query), Type::I64, &[axis]));
    let index = b.binary(BinaryOp::Sub, id, offset);
    let is_inside = b.compare(CompareOp::ULt, index, size);
    b.branch(is_inside, body, end);
}

/// Answers every `IsConstant` that optimisation has not, and says whether there was one.
pub fn resolve_is_constant(func: &mut Function) -> bool {
    let mut found = false;
    rewrite(func, |b, _, inst| {
        (inst.op == Op::IsConstant).then(|| {
            found = true;
            b.bool(b.func.as_const(inst.args[0]).is_some())
        })
    });
    found
}

/// This work-item's index in its group, as an `i32`, for a shader of this work-group size.
pub fn local_linear_id(b: &mut Builder, shader_size: [u32; 3]) -> Value {
    let mut linear = b.i32(0);
    for dim in (0..3).rev().filter(|&dim| shader_size[usize::from(dim)] > 1) {
        let scaled = b.binary_const(BinaryOp::Mul, linear, shader_size[usize::from(dim)].into());
        let id = builtin(b, Builtin::LocalId, dim);
        linear = b.binary(BinaryOp::Add, scaled, id);
    }
    linear
}

/// This work-group's index in its dispatch, as an `i32`.
pub fn group_in_dispatch(b: &mut Builder, arguments: &mut Arguments) -> Value {
    (0..3).rev().fold(b.i32(0), |group, dim| {
        let count = arguments.word(b, FieldSource::DispatchGroups(dim), 0);
        let (scaled, id) =
            (b.binary(BinaryOp::Mul, group, count), builtin(b, Builtin::GroupId, dim));
        b.binary(BinaryOp::Add, scaled, id)
    })
}

/// One component of a built-in input.
pub fn builtin(b: &mut Builder, input: Builtin, dim: u8) -> Value {
    b.emit(Op::Builtin(input, dim), Type::I32, &[])
}

fn argument(
    b: &mut Builder,
    cx: &Context,
    arguments: &mut Arguments,
    index: u32,
    arg: &ArgInfo,
    ty: Type,
) -> Option<Value> {
    match arg.kind {
        ArgKind::Pointer(_) | ArgKind::Image(..) => None,
        ArgKind::Sampler => Some(b.i32(cx.variant.arg_states[index as usize])),
        ArgKind::Value { .. } => Some(arguments.read(b, FieldSource::Arg(index), ty)),
        ArgKind::Aggregate { size, align } => {
            let (size, align) = (size.next_multiple_of(4), align.max(4));
            let slot = b.func.slots.push(SlotData { name: arg.name.as_str().into(), size, align });
            let copy = b.emit(Op::SlotAddr(slot), Type::PTR, &[]);
            for start in (0..size).step_by(4) {
                let word = arguments.word(b, FieldSource::Arg(index), start);
                let at = b.ptr_offset(copy, start.into());
                b.store(Access::new(Space::Private, 4), at, word);
            }
            Some(copy)
        }
    }
}

struct Launch<'a> {
    cx: &'a Context<'a>,
    arguments: &'a mut Arguments,
    flat: bool,
}

impl Launch<'_> {
    fn work_item(&mut self, b: &mut Builder, item: WorkItem, dim: Option<Value>) -> Value {
        use WorkItem::*;
        let Some(dim) = dim else {
            return match item {
                SubGroupId => builtin(b, Builtin::SubGroupId, 0),
                SubGroupLocalId => builtin(b, Builtin::SubGroupLocalId, 0),
                MaxSubGroupSize => b.i32(self.cx.target.sub_group_size),
                _ => self.arguments.word(b, FieldSource::WorkDim, 0),
            };
        };
        let is_size = matches!(item, GlobalSize | LocalSize | EnqueuedLocalSize | NumGroups);
        let mut result = b.i64(is_size.into());
        match b.func.as_const(dim) {
            Some(known @ 0..3) => result = self.in_dimension(b, item, known as u8),
            Some(_) => {}
            None => {
                for each in 0..3 {
                    let chosen = b.compare_const(CompareOp::Eq, dim, each.into());
                    let value = self.in_dimension(b, item, each);
                    result = b.select(chosen, value, result);
                }
            }
        }
        result
    }

    fn in_dimension(&mut self, b: &mut Builder, item: WorkItem, dim: u8) -> Value {
        let variant = self.cx.variant;
        let size = variant.local_size[usize::from(dim)];
        let enqueued = variant.enqueued_local_size[usize::from(dim)];
        let is_packed = size > enqueued;
        match item {
            WorkItem::LocalSize => b.i64(size.min(enqueued).into()),
            WorkItem::EnqueuedLocalSize => b.i64(enqueued.into()),
            WorkItem::GlobalSize => self.size(b, FieldSource::GlobalSize(dim)),
            WorkItem::NumGroups => self.size(b, FieldSource::NumGroups(dim)),
            WorkItem::GlobalOffset if variant.facts.contains(Facts::NO_OFFSET) => b.i64(0),
            WorkItem::GlobalOffset => self.size(b, FieldSource::GlobalOffset(dim)),
            WorkItem::LocalId => {
                let mut id = self.local_id(b, dim);
                if is_packed {
                    id = b.binary_const(BinaryOp::URem, id, enqueued.into());
                }
                b.cast(CastOp::ZExt, Type::I64, id)
            }
            WorkItem::GroupId if is_packed => {
                let (outer, id) = (self.group_id(b, dim), self.local_id(b, dim));
                let first = b.binary_const(BinaryOp::Mul, outer, (size / enqueued).into());
                let inner = b.binary_const(BinaryOp::UDiv, id, enqueued.into());
                let inner = b.cast(CastOp::ZExt, Type::I64, inner);
                let id = b.binary(BinaryOp::Add, first, inner);
                self.bounded(b, id)
            }
            WorkItem::GroupId => self.group_id(b, dim),
            _ => {
                let plain = variant.facts.contains(Facts::FIRST_GROUP_ZERO)
                    && !self.flat
                    && size >= enqueued;
                let id = if plain && variant.facts.contains(Facts::SMALL_IDS) {
                    wide_builtin(b, Builtin::GlobalId, dim)
                } else {
                    let (group, local) = (self.group_id(b, dim), self.local_id(b, dim));
                    let start = b.binary_const(BinaryOp::Mul, group, size.max(enqueued).into());
                    let local = b.cast(CastOp::ZExt, Type::I64, local);
                    b.binary(BinaryOp::Add, start, local)
                };
                let offset = self.in_dimension(b, WorkItem::GlobalOffset, dim);
                if b.func.as_const(offset).is_some() && plain {
                    return id;
                }
                let id = b.binary(BinaryOp::Add, id, offset);
                self.bounded(b, id)
            }
        }
    }

    /// That of the shader's work-group, among those of all the dispatches.
    fn group_id(&mut self, b: &mut Builder, dim: u8) -> Value {
        let id = wide_builtin(b, Builtin::GroupId, dim);
        if self.cx.variant.facts.contains(Facts::FIRST_GROUP_ZERO) {
            return id;
        }
        let first = self.size(b, FieldSource::FirstGroup(dim));
        let id = b.binary(BinaryOp::Add, id, first);
        self.bounded(b, id)
    }

    fn local_id(&self, b: &mut Builder, dim: u8) -> Value {
        let (inner, rest) = self.cx.variant.local_size.split_at(dim.into());
        if rest[0] == 1 {
            return b.i32(0);
        } else if !self.flat {
            return builtin(b, Builtin::LocalId, dim);
        }
        let linear = builtin(b, Builtin::LocalId, 0);
        let rows = b.binary_const(BinaryOp::UDiv, linear, inner.iter().product::<u32>().into());
        b.binary_const(BinaryOp::URem, rows, rest[0].into())
    }

    fn size(&mut self, b: &mut Builder, source: FieldSource) -> Value {
        if !self.cx.variant.facts.contains(Facts::SMALL_IDS) {
            return self.arguments.read(b, source, Type::I64);
        }
        let low = self.arguments.word(b, source, 0);
        b.cast(CastOp::ZExt, Type::I64, low)
    }

    /// Makes the bound of a small id plain to see, so that what is computed from it can narrow.
    fn bounded(&self, b: &mut Builder, id: Value) -> Value {
        if !self.cx.variant.facts.contains(Facts::SMALL_IDS) {
            return id;
        }
        b.binary_const(BinaryOp::And, id, i32::MAX as u64)
    }
}

fn wide_builtin(b: &mut Builder, input: Builtin, dim: u8) -> Value {
    let id = builtin(b, input, dim);
    b.cast(CastOp::ZExt, Type::I64, id)
}
