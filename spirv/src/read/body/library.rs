//! Calls of OpenCL C's built-in functions, and the built-in variables that stand for some.
//!
//! A function's symbol is its name and its parameters' types, as in `fract(float4,float4*)`.

use rspirv::spirv::BuiltIn;
use vkcl_ir::{Function, Op, Operands, Type, Value};

use super::Body;
use super::memory::Pointer;
use crate::read::Result;
use crate::read::binary::Id;
use crate::read::types::{Kind, Sign, TypeInfo, spell};

/// An argument, and the type of the parameter that takes it.
pub(super) struct Arg {
    pub value: Value,
    pub spelling: String,
}

impl Arg {
    pub fn new(value: Value, spelling: impl Into<String>) -> Self {
        Self { value, spelling: spelling.into() }
    }
}

/// The function that gives a built-in variable, and its result. Three lanes are three calls.
fn query(built_in: BuiltIn) -> Option<(&'static str, Type)> {
    let (sizes, mask) = (Type::I64.with_lanes(3), Type::I32.with_lanes(4));
    Some(match built_in {
        BuiltIn::WorkDim => ("get_work_dim", Type::I32),
        BuiltIn::GlobalSize => ("get_global_size", sizes),
        BuiltIn::GlobalInvocationId => ("get_global_id", sizes),
        BuiltIn::WorkgroupSize => ("get_local_size", sizes),
        BuiltIn::EnqueuedWorkgroupSize => ("get_enqueued_local_size", sizes),
        BuiltIn::LocalInvocationId => ("get_local_id", sizes),
        BuiltIn::NumWorkgroups => ("get_num_groups", sizes),
        BuiltIn::WorkgroupId => ("get_group_id", sizes),
        BuiltIn::GlobalOffset => ("get_global_offset", sizes),
        BuiltIn::GlobalLinearId => ("get_global_linear_id", Type::I64),
        BuiltIn::LocalInvocationIndex => ("get_local_linear_id", Type::I64),
        BuiltIn::SubgroupSize => ("get_sub_group_size", Type::I32),
        BuiltIn::SubgroupMaxSize => ("get_max_sub_group_size", Type::I32),
        BuiltIn::NumSubgroups => ("get_num_sub_groups", Type::I32),
        BuiltIn::NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", Type::I32),
        BuiltIn::SubgroupId => ("get_sub_group_id", Type::I32),
        BuiltIn::SubgroupLocalInvocationId => ("get_sub_group_local_id", Type::I32),
        BuiltIn::SubgroupEqMask => ("get_sub_group_eq_mask", mask),
        BuiltIn::SubgroupGeMask => ("get_sub_group_ge_mask", mask),
        BuiltIn::SubgroupGtMask => ("get_sub_group_gt_mask", mask),
        BuiltIn::SubgroupLeMask => ("get_sub_group_le_mask", mask),
        BuiltIn::SubgroupLtMask => ("get_sub_group_lt_mask", mask),
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// Calls a built-in function. If there is none with these types, linking says so.
    pub(super) fn builtin(&mut self, name: &str, result: Type, args: &[Arg]) -> Value {
        let spellings: Vec<_> = args.iter().map(|arg| arg.spelling.as_str()).collect();
        let values: Operands = args.iter().map(|arg| arg.value).collect();
        let params = values.iter().map(|&value| self.b.ty(value)).collect();
        let symbol = format!("{name}({})", spellings.join(","));
        let mut declaration = Function::declare(symbol, params, result);
        declaration.loc = self.b.loc;
        let callee = self.reader.builtin(declaration);
        self.b.emit(Op::Call(callee), result, &values)
    }

    /// Calls a built-in function whose integers all have one sign.
    pub(super) fn builtin_of(
        &mut self,
        name: &str,
        result: Type,
        ids: &[Id],
        sign: Sign,
    ) -> Result<Value> {
        let args = self.args(ids, sign)?;
        Ok(self.builtin(name, result, &args))
    }

    pub(super) fn number(&self, value: Value, sign: Sign) -> Arg {
        Arg::new(value, spell(self.b.ty(value), sign))
    }

    /// An integer of any width, as an unsigned one of the type `ty`.
    pub(super) fn unsigned(&mut self, id: Id, ty: Type) -> Result<Arg> {
        let value = self.integer(id, ty, false)?;
        Ok(self.number(value, Sign::Unsigned))
    }

    /// A pointer to `pointee`, which is spelled after `qualifiers`.
    pub(super) fn pointer_arg(
        &mut self,
        pointer: &Pointer,
        qualifiers: &str,
        pointee: Type,
        sign: Sign,
    ) -> Arg {
        Arg::new(self.generic(pointer), format!("{qualifiers}{}*", spell(pointee, sign)))
    }

    pub(super) fn arg(&mut self, id: Id, sign: Sign) -> Result<Arg> {
        let (value, ty) = self.typed(id)?;
        Ok(match ty.kind {
            Kind::Plain(_) => self.number(value, sign),
            Kind::Pointer(..) => {
                let pointer = self.pointer(id)?;
                self.pointer_arg(&pointer, "", pointer.pointee.ir(), sign)
            }
            Kind::Image(image) => Arg::new(value, format!("{} {}", image.access, image.name())),
            Kind::Sampler => Arg::new(value, "sampler_t"),
            Kind::Event => Arg::new(value, "event_t"),
            _ => fail!("%{id} cannot be an operand of this instruction"),
        })
    }

    pub(super) fn args(&mut self, ids: &[Id], sign: Sign) -> Result<Vec<Arg>> {
        ids.iter().map(|&id| self.arg(id, sign)).collect()
    }

    /// The address of a built-in variable. It is a slot, so that any use of a pointer works.
    pub(super) fn input(&mut self, built_in: BuiltIn, pointer: &TypeInfo) -> Result<Value> {
        let (_, ty) = self.reader.pointee(pointer)?;
        let Some((name, result)) = query(built_in) else {
            fail!("the built-in variable {built_in:?} is not supported")
        };
        let value = if result.lanes == 3 {
            let lanes = [0, 1, 2].map(|dimension| {
                let dimension = self.b.i32(dimension);
                self.builtin(name, result.lane(), &[self.number(dimension, Sign::Unsigned)])
            });
            self.b.construct(&lanes)
        } else {
            self.builtin(name, result, &[])
        };
        let (value, slot) = (self.b.resize(ty.ir(), value, false), self.slot(&ty)?);
        self.put(slot, value, &ty);
        Ok(slot)
    }
}
