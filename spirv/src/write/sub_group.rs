//! Operations across a sub-group.

use rspirv::dr::Operand;
use rspirv::spirv::{Capability, GroupOperation, Op as Spirv, Scope, Word};
use vkcl_ir::{GroupOp, Inst, ReduceOp, SubGroupOp, Type};

use super::Writer;

impl Writer<'_> {
    pub(super) fn sub_group(&mut self, op: SubGroupOp, inst: &Inst) -> Word {
        use Capability::*;
        let mut operands = vec![Operand::IdScope(self.word(Scope::Subgroup as u32))];
        let (opcode, capability) = match op {
            SubGroupOp::Elect => (Spirv::GroupNonUniformElect, GroupNonUniform),
            SubGroupOp::Ballot => (Spirv::GroupNonUniformBallot, GroupNonUniformBallot),
            SubGroupOp::BroadcastFirst => {
                (Spirv::GroupNonUniformBroadcastFirst, GroupNonUniformBallot)
            }
            SubGroupOp::Shuffle => (Spirv::GroupNonUniformShuffle, GroupNonUniformShuffle),
            SubGroupOp::Group(group, reduce) => {
                let (operation, capability) = match group {
                    GroupOp::Reduce => (GroupOperation::Reduce, GroupNonUniformArithmetic),
                    GroupOp::InclusiveScan => {
                        (GroupOperation::InclusiveScan, GroupNonUniformArithmetic)
                    }
                    GroupOp::ExclusiveScan => {
                        (GroupOperation::ExclusiveScan, GroupNonUniformArithmetic)
                    }
                    GroupOp::Clustered => {
                        (GroupOperation::ClusteredReduce, GroupNonUniformClustered)
                    }
                };
                operands.push(operation.into());
                (reduction(reduce, inst.ty), capability)
            }
        };
        self.module.require(capability);
        operands.extend(inst.args.iter().map(|&arg| Operand::IdRef(self.value(arg))));
        self.emit(opcode, inst.ty, operands)
    }
}

fn reduction(op: ReduceOp, ty: Type) -> Spirv {
    match op {
        ReduceOp::And if ty == Type::BOOL => Spirv::GroupNonUniformLogicalAnd,
        ReduceOp::Or if ty == Type::BOOL => Spirv::GroupNonUniformLogicalOr,
        ReduceOp::Xor if ty == Type::BOOL => Spirv::GroupNonUniformLogicalXor,
        ReduceOp::And => Spirv::GroupNonUniformBitwiseAnd,
        ReduceOp::Or => Spirv::GroupNonUniformBitwiseOr,
        ReduceOp::Xor => Spirv::GroupNonUniformBitwiseXor,
        ReduceOp::Add => Spirv::GroupNonUniformIAdd,
        ReduceOp::Mul => Spirv::GroupNonUniformIMul,
        ReduceOp::SMin => Spirv::GroupNonUniformSMin,
        ReduceOp::SMax => Spirv::GroupNonUniformSMax,
        ReduceOp::UMin => Spirv::GroupNonUniformUMin,
        ReduceOp::UMax => Spirv::GroupNonUniformUMax,
        ReduceOp::FAdd => Spirv::GroupNonUniformFAdd,
        ReduceOp::FMul => Spirv::GroupNonUniformFMul,
        ReduceOp::FMin => Spirv::GroupNonUniformFMin,
        ReduceOp::FMax => Spirv::GroupNonUniformFMax,
    }
}
