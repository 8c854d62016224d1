//! Programs from SPIR-V. The modules are assembled by `spirv-as`.
//!
//! With `TEST_VIA_SPIRV`, the other tests try this path too, on what clang makes of their kernels.

mod clang;
mod instructions;
mod programs;
mod refusals;

use std::process::Command;

use vkcl_tests::{Program, Rig, translate};

/// The parts of a module that has a kernel `k`, whose one argument `%out` points to `uint`s.
#[derive(Default)]
struct Module<'a> {
    modes: &'a str,
    decorations: &'a str,
    declarations: &'a str,
    functions: &'a str,
    /// The kernel's first block and those after it, less the last one's `OpReturn`.
    body: &'a str,
    /// The ids of the `uint`s that the kernel ends by storing.
    results: &'a str,
}

impl Module<'_> {
    /// `%u0` to `%u15` are those constants, and `%f0` to `%f15` the same as `float`s.
    fn text(&self) -> String {
        let Self { modes, decorations, declarations, functions, body, results } = self;
        let constants: String = (0..16)
            .map(|n| format!("%u{n} = OpConstant %uint {n}\n%f{n} = OpConstant %float {n}\n"))
            .collect();
        let stores: String = (results.split_whitespace().enumerate())
            .map(|(n, id)| {
                format!("%at{n} = OpPtrAccessChain %global %out %u{n}\nOpStore %at{n} {id}\n")
            })
            .collect();
        format!(
            r#"OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int64
            OpCapability Int8 OpCapability GenericPointer
            %std = OpExtInstImport "OpenCL.std"
            OpMemoryModel Physical64 OpenCL
            OpEntryPoint Kernel %k "k"
            {modes}
            OpName %out "out"
            {decorations}
            %void = OpTypeVoid %bool = OpTypeBool %float = OpTypeFloat 32
            %uchar = OpTypeInt 8 0 %uint = OpTypeInt 32 0 %ulong = OpTypeInt 64 0
            %uint4 = OpTypeVector %uint 4
            %global = OpTypePointer CrossWorkgroup %uint
            %private = OpTypePointer Function %uint
            %kernel = OpTypeFunction %void %global
            {constants}
            {declarations}
            {functions}
            %k = OpFunction %void None %kernel
            %out = OpFunctionParameter %global
            %entry = OpLabel
            {body}
            {stores}
            OpReturn OpFunctionEnd"#
        )
    }

    fn bytes(&self) -> Vec<u8> {
        assemble(&self.text())
    }

    fn program(&self, rig: &Rig) -> Program {
        rig.context.program_from_il(&self.bytes()).unwrap()
    }

    /// The results of one work-item of a built program.
    fn results_of(&self, rig: &Rig, program: &Program) -> Vec<i32> {
        let mut out = vec![0; self.results.split_whitespace().count()];
        rig.launch(&program.kernel("k").unwrap(), &[1], &[], &mut [&mut out]);
        out
    }

    fn run(&self, rig: &Rig) -> Vec<i32> {
        let program = self.program(rig);
        program.build("").unwrap_or_else(|error| panic!("{error}"));
        self.results_of(rig, &program)
    }
}

fn assemble(text: &str) -> Vec<u8> {
    let arguments = ["--target-env", "spv1.4", "-o", "-", "-"];
    translate(Command::new("spirv-as").args(arguments), text.as_bytes())
        .unwrap_or_else(|error| panic!("{error}"))
}
