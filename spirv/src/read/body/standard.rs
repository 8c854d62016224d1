//! The extended instruction set OpenCL.std, which is mostly OpenCL C's functions by their names.

use rspirv::spirv::{FPRoundingMode, OpenclStd100Op as Std};
use vkcl_ir::{Op, Operands, Type, Value};

use super::Body;
use super::convert::rounding_suffix;
use crate::read::Result;
use crate::read::binary::{Id, member};
use crate::read::types::Sign::{Signed, Unsigned};
use crate::read::types::width;

impl Body<'_, '_> {
    pub(super) fn standard(&mut self, number: u32, ty: Type, operands: &[u32]) -> Result<Value> {
        let op = member(Std::from_u32, number)?;
        let own_name = format!("{op:?}");
        let (name, sign) = match (op, operands) {
            (Std::printf, ids) => {
                let args: Operands = ids.iter().map(|&id| self.value(id)).collect::<Result<_>>()?;
                return Ok(self.b.emit(Op::Printf, Type::I32, &args));
            }
            (Std::prefetch, _) => return Ok(self.b.func.undef(Type::VOID)),
            (Std::vloadn, &[offset, from, _]) => return self.vload("vload", ty, ty, offset, from),
            (Std::vload_half | Std::vload_halfn, &[offset, from, ..]) => {
                return self.vload("vload_half", ty, Type::F16, offset, from);
            }
            (Std::vloada_halfn, &[offset, from, _]) => {
                return self.vload("vloada_half", ty, Type::F16, offset, from);
            }
            (_, &[data, offset, to, ref mode @ ..]) if own_name.starts_with("vstore") => {
                let name = own_name.trim_end_matches("_r").trim_end_matches('n');
                return self.vstore(name, [data, offset, to], mode.first().copied());
            }
            (Std::fclamp, _) => ("clamp", Signed),
            (Std::fmax_common, _) => ("max", Signed),
            (Std::fmin_common, _) => ("min", Signed),
            // The result has the same bits for either sign.
            (Std::s_upsample, _) => ("upsample", Unsigned),
            (Std::ldexp | Std::pown | Std::rootn | Std::frexp | Std::remquo | Std::lgamma_r, _) => {
                (own_name.as_str(), Signed)
            }
            _ => match own_name.strip_prefix("s_") {
                Some(name) => (name, Signed),
                None => (own_name.trim_start_matches("u_"), Unsigned),
            },
        };
        self.builtin_of(name, ty, operands, sign)
    }

    fn vload(&mut self, name: &str, ty: Type, stored: Type, offset: Id, from: Id) -> Result<Value> {
        let (offset, from) = (self.unsigned(offset, Type::I64)?, self.pointer(from)?);
        let from = self.pointer_arg(&from, "const ", stored.lane(), Unsigned);
        Ok(self.builtin(&format!("{name}{}", width(ty)), ty, &[offset, from]))
    }

    fn vstore(
        &mut self,
        name: &str,
        [data, offset, to]: [Id; 3],
        mode: Option<u32>,
    ) -> Result<Value> {
        let (data, offset) = (self.arg(data, Unsigned)?, self.unsigned(offset, Type::I64)?);
        let (ty, to) = (self.b.ty(data.value), self.pointer(to)?);
        let stored = if name.ends_with("half") { Type::F16 } else { ty.lane() };
        let to = self.pointer_arg(&to, "", stored, Unsigned);
        let mode = mode.map(|mode| member(FPRoundingMode::from_u32, mode)).transpose()?;
        let name = format!("{name}{}{}", width(ty), mode.map_or("", rounding_suffix));
        Ok(self.builtin(&name, Type::VOID, &[data, offset, to]))
    }
}
