//! What a GPU's own OpenCL compiler does, and its Vulkan driver does not. On a CPU it would cost
//! compile time and gain nothing.

mod idioms;
mod logic;
mod unroll;

use std::mem::take;

use vkcl_ir::{BinaryOp, Builder, Function, Op, Value};
use vkcl_opt::{PassManager, Replacements};

/// Tunes an optimised function, and leaves it optimised.
pub fn tune_for_gpu(func: &mut Function, passes: PassManager) {
    let rewritten =
        passes.changes("idioms", func, idioms::run) | passes.changes("logic", func, logic::run);
    if passes.changes("throughput", func, unroll::run) || rewritten {
        passes.simplify_to_fixpoint(func);
    }
}

/// Replaces each binary operation for which `replace` builds another value.
fn replace_binary_ops(
    func: &mut Function,
    replace: impl Fn(&mut Builder, Value, BinaryOp, [Value; 2]) -> Option<Value>,
) -> bool {
    let mut replacements = Replacements::default();
    for block in func.blocks.keys() {
        let insts = take(&mut func.blocks[block].insts);
        let mut b = Builder::new(func, block);
        for value in insts {
            let inst = &b.func.values[value];
            (b.loc, b.flags) = (inst.loc, inst.flags);
            if let (Op::Binary(op), &[x, y]) = (inst.op, &inst.args[..])
                && let Some(new) = replace(&mut b, value, op, [x, y])
            {
                replacements.insert(value, new);
            } else {
                b.func.blocks[block].insts.push(value);
            }
        }
    }
    replacements.apply(func);
    !replacements.is_empty()
}
