//! The walk that every lowering pass shares, and the control flow that they add.

use cranelift_entity::SecondaryMap;
use vkcl_ir::analysis::Cfg;
use vkcl_ir::{
    BinaryOp, Builder, CompareOp, Edge, Function, Inst, Op, Terminator, Type, Unroll, Value,
};

/// Visits each reachable instruction after the definitions of its operands.
///
/// `lower` gets the instruction with its operands already replaced; the function still holds the
/// original. It may add instructions and blocks at the builder, and returns the value that stands
/// for the instruction from then on, or `None` to keep it.
pub fn rewrite(
    func: &mut Function,
    lower: impl FnMut(&mut Builder, Value, &Inst) -> Option<Value>,
) {
    rewrite_with(func, SecondaryMap::new(), lower);
}

/// As [`rewrite`], with some values replaced from the start.
pub fn rewrite_with(
    func: &mut Function,
    mut replaced: SecondaryMap<Value, Option<Value>>,
    mut lower: impl FnMut(&mut Builder, Value, &Inst) -> Option<Value>,
) {
    for &block in Cfg::new(func).order() {
        let insts = std::mem::take(&mut func.blocks[block].insts);
        let mut term = std::mem::take(&mut func.blocks[block].term);
        let mut b = Builder::new(func, block);
        for value in insts {
            let mut inst = b.func.values[value].clone();
            for arg in &mut inst.args {
                *arg = replaced[*arg].unwrap_or(*arg);
            }
            (b.loc, b.flags) = (inst.loc, inst.flags);
            replaced[value] = lower(&mut b, value, &inst);
            if replaced[value].is_none() {
                b.func.values[value] = inst;
                b.func.blocks[b.block].insts.push(value);
            }
        }
        term.map_values(|value| replaced[value].unwrap_or(value));
        b.terminate(term);
    }
}

/// As [`rewrite`], for a pass that holds some types in others. Parameters and undefined values get
/// the type that `retype` gives, and constants the value that `constant` makes in the entry block.
/// `lower` also gets the types that the operands had.
pub fn rewrite_types(
    func: &mut Function,
    retype: impl Fn(Type) -> Type,
    constant: impl Fn(&mut Builder, u64) -> Value,
    mut lower: impl FnMut(&mut Builder, &Inst, &[Type]) -> Option<Value>,
) {
    let types: Vec<Type> = func.values.values().map(|inst| inst.ty).collect();
    let mut replaced = SecondaryMap::new();
    let made = prologue(func, |b| {
        for value in b.func.values.keys() {
            let Inst { op, ty, .. } = b.func.values[value];
            match op {
                _ if retype(ty) == ty => {}
                Op::Const(bits) => replaced[value] = Some(constant(b, bits)),
                Op::Undef => replaced[value] = Some(b.func.undef(retype(ty))),
                Op::Param => b.func.values[value].ty = retype(ty),
                _ => {}
            }
        }
        b.func.values.len()
    });
    rewrite_with(func, replaced, |b, value, inst| {
        let index = value.as_u32() as usize;
        if (types.len()..made).contains(&index) {
            return None;
        }
        let operands = &b.func.values[value].args;
        let operands: smallvec::SmallVec<[Type; 4]> =
            operands.iter().map(|arg| types[arg.as_u32() as usize]).collect();
        lower(b, inst, &operands)
    });
}

/// Adds straight-line code at the very start of a function.
pub fn prologue<T>(func: &mut Function, build: impl FnOnce(&mut Builder) -> T) -> T {
    let rest = std::mem::take(&mut func.blocks[Function::ENTRY].insts);
    let result = build(&mut Builder::new(func, Function::ENTRY));
    func.blocks[Function::ENTRY].insts.extend(rest);
    result
}

/// How often reachable instructions have each value as an operand.
pub fn count_uses(func: &Function) -> SecondaryMap<Value, u32> {
    let mut uses = SecondaryMap::new();
    instructions(func).flat_map(|(_, inst)| &inst.args).for_each(|&arg| uses[arg] += 1);
    uses
}

/// Every reachable instruction, after the definitions of its operands.
pub fn instructions(func: &Function) -> impl Iterator<Item = (Value, &Inst)> {
    let order = Cfg::new(func).order().to_vec();
    order.into_iter().flat_map(|block| &func.blocks[block].insts).map(|&v| (v, &func.values[v]))
}

/// The result of an instruction that has none.
pub fn nothing(b: &mut Builder) -> Value {
    b.func.undef(Type::VOID)
}

/// Runs `arm(true)` if the condition holds and `arm(false)` if not, and gives the arm's value.
pub fn if_else(
    b: &mut Builder,
    condition: Value,
    ty: Type,
    mut arm: impl FnMut(&mut Builder, bool) -> Value,
) -> Value {
    let [yes, no, join] = [(); 3].map(|()| b.func.add_block());
    b.branch(condition, yes, no);
    for (block, taken) in [(yes, true), (no, false)] {
        b.block = block;
        let value = arm(b, taken);
        let lanes = b.lanes(value);
        b.jump(join, if ty == Type::VOID { &[] } else { &lanes });
    }
    b.block = join;
    if ty == Type::VOID {
        return nothing(b);
    }
    // Not every vector type exists on the device, so the lanes travel apart.
    let lanes: Vec<_> = (0..ty.lanes).map(|_| b.func.add_param(join, ty.lane())).collect();
    b.construct(&lanes)
}

/// Runs `body` if the condition holds.
pub fn when(b: &mut Builder, condition: Value, body: impl FnOnce(&mut Builder)) {
    if b.func.as_const(condition) == Some(1) {
        return body(b);
    }
    let [then, after] = [(); 2].map(|()| b.func.add_block());
    b.branch(condition, then, after);
    b.block = then;
    body(b);
    b.jump(after, &[]);
    b.block = after;
}

/// Runs `body` for each index below `count`, handing its results to the next iteration, and gives
/// the last results.
pub fn repeat<const N: usize>(
    b: &mut Builder,
    count: Value,
    first: [Value; N],
    body: impl FnOnce(&mut Builder, Value, [Value; N]) -> [Value; N],
) -> [Value; N] {
    let [header, iteration, done] = [(); 3].map(|()| b.func.add_block());
    let edge = |index: Value, state: [Value; N]| Edge {
        block: header,
        args: std::iter::once(index).chain(state).collect(),
    };
    let zero = b.constant(b.ty(count), 0);
    b.terminate(Terminator::Jump(edge(zero, first)));
    let index = b.func.add_param(header, b.ty(count));
    let state = first.map(|value| b.func.add_param(header, b.func.ty(value)));
    b.func.blocks[header].unroll = Unroll::Never;
    b.block = header;
    let more = b.compare(CompareOp::ULt, index, count);
    b.branch(more, iteration, done);
    b.block = iteration;
    let next_state = body(b, index, state);
    let next_index = b.binary_const(BinaryOp::Add, index, 1);
    b.terminate(Terminator::Jump(edge(next_index, next_state)));
    b.block = done;
    state
}
