//! Turns flat pointers into what Vulkan has: device addresses for global memory, and indices
//! into arrays for private and local memory.
//!
//! A pointer stays a 64-bit integer throughout, so it can be stored, compared and cast freely.
//! Private and local variables get made-up addresses whose high word is a tag. An access to one
//! takes its index from the low word, and narrowing then removes the high word where nothing
//! else needs it.

mod access;
mod address;
pub mod atomics;
mod barriers;
pub mod copies;
pub mod generic;
mod global;
mod lower;
mod pieces;
pub mod provenance;
mod regions;

use vkcl_ir::{Function, Op, Space, Value};

use crate::arguments::Arguments;
use crate::{Context, Error, FieldSource, Interface};

/// The high word of every address in a space that has no real ones. No device has memory there.
fn tag(space: Space) -> u64 {
    if space == Space::Local { 0x4000_0001 } else { 0x4000_0002 }
}

/// The space that an instruction accesses through its first operand, if it accesses memory.
fn accessed_space(op: Op) -> Option<Space> {
    match op {
        Op::Load(access) | Op::Store(access) => Some(access.space),
        Op::Atomic(_, space) => Some(space),
        _ => None,
    }
}

/// The value that a store writes, or else the instruction itself: what has the accessed type.
pub fn accessed_value(func: &Function, access: Value) -> Value {
    let inst = &func.values[access];
    if inst.ty == vkcl_ir::Type::VOID { inst.args[inst.args.len() - 1] } else { access }
}

/// Removes every pointer from a function that has no copy, fill or generic access, and only
/// Vulkan's atomic operations. `pointers` says where each parameter comes from.
pub fn lower(
    func: &mut Function,
    cx: &Context,
    arguments: &mut Arguments,
    pointers: &[FieldSource],
    shader_size: [u32; 3],
    interface: &mut Interface,
) -> Result<(), Error> {
    let provenance = provenance::Provenance::new(func, cx);
    let global = global::GlobalUses::new(func, cx, &provenance, interface);
    let regions = regions::Regions::new(func, cx, &provenance, interface)?;
    barriers::narrow(func, &provenance, &global);
    let mut lowering = lower::Lowering {
        cx,
        arguments,
        pointers,
        provenance: &provenance,
        global: &global,
        regions: &regions,
        shader_size,
    };
    lowering.run(func);
    Ok(())
}
