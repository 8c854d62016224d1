//! Specialising, linking, storing and querying programs.

#![expect(unsafe_code, reason = "the tests call C")]

use vkcl_tests::sys::*;
use vkcl_tests::{Info, Program, cl, run};

use super::Module;

fn specialize(program: &Program, id: u32, value: &[u8]) -> i32 {
    // SAFETY: the value has the size stated.
    unsafe {
        cl!(clSetProgramSpecializationConstant(
            program.raw(),
            id,
            value.len(),
            value.as_ptr().cast()
        ))
    }
}

#[test]
fn specialisation_reaches_expressions_and_types() {
    let module = Module {
        decorations: "OpDecorate %count SpecId 4 OpDecorate %flag SpecId 9",
        declarations: "
            %count = OpSpecConstant %uint 2
            %flag = OpSpecConstantFalse %bool
            %length = OpSpecConstantOp %uint IMul %count %u3
            %lanes = OpSpecConstantComposite %uint4 %u1 %count %length %u4
            %third = OpSpecConstantOp %uint CompositeExtract %lanes 2
            %choice = OpSpecConstantOp %uint Select %flag %third %u1
            %array = OpTypeArray %uint %length
            %pointer = OpTypePointer Function %array",
        body: "%variable = OpVariable %pointer Function %size = OpSizeOf %uint %variable",
        results: "%size %choice",
        ..Module::default()
    };
    run(|rig| {
        let program = module.program(rig);
        program.build("").unwrap();
        assert_eq!(module.results_of(rig, &program), [24, 1]);
        assert_eq!(specialize(&program, 5, &[0; 4]), CL_INVALID_SPEC_ID);
        assert_eq!(specialize(&program, 4, &[0; 8]), CL_INVALID_VALUE);
        assert_eq!(specialize(&program, 4, &5u32.to_ne_bytes()), CL_SUCCESS);
        assert_eq!(specialize(&program, 9, &[1]), CL_SUCCESS);
        program.build("").unwrap();
        assert_eq!(module.results_of(rig, &program), [60, 15]);
    });
}

#[test]
fn a_module_links_with_opencl_c_and_is_stored_as_a_binary() {
    let module = Module {
        decorations: r#"
            OpDecorate %outer LinkageAttributes "outer" Import
            OpDecorate %twice LinkageAttributes "twice" Export"#,
        declarations: "%unary = OpTypeFunction %uint %uint",
        functions: "
            %outer = OpFunction %uint None %unary %x = OpFunctionParameter %uint OpFunctionEnd
            %twice = OpFunction %uint None %unary %y = OpFunctionParameter %uint
            %start = OpLabel %doubled = OpIAdd %uint %y %y OpReturnValue %doubled OpFunctionEnd",
        body: "%result = OpFunctionCall %uint %outer %u5",
        results: "%result",
        ..Module::default()
    };
    run(|rig| {
        let alone = module.program(rig).build("").unwrap_err();
        assert!(alone.what.contains("'outer' is called but not defined"), "{alone}");

        let source = "uint twice(uint); uint outer(uint x) { return twice(x) + 1; }";
        let parts = [module.program(rig), rig.context.program(source).unwrap()];
        parts.iter().try_for_each(|part| part.compile("", &[])).unwrap();
        let linked = rig.context.link(&[&parts[0], &parts[1]], "").unwrap();
        let stored = rig.context.program_from_binary(&linked.binary().unwrap()).unwrap();
        stored.build("").unwrap();
        assert_eq!(module.results_of(rig, &stored), [11]);
    });
}

#[test]
fn kernels_describe_themselves_in_either_byte_order() {
    let module = Module {
        modes: "OpExecutionMode %k LocalSize 4 2 1",
        decorations: "OpDecorate %out FuncParamAttr NoAlias",
        ..Module::default()
    };
    run(|rig| {
        let mut bytes = module.bytes();
        bytes.chunks_mut(4).for_each(<[u8]>::reverse);
        let program = rig.context.program_from_il(&bytes).unwrap();
        assert_eq!(program.bytes(CL_PROGRAM_IL).unwrap(), bytes);
        program.build("-cl-kernel-arg-info").unwrap();
        let kernel = program.kernel("k").unwrap();
        let size: [usize; 3] = kernel.work_group_info(CL_KERNEL_COMPILE_WORK_GROUP_SIZE).unwrap();
        assert_eq!(size, [4, 2, 1]);
        let info = |name| kernel.arg_info(0, name).unwrap();
        assert_eq!(info(CL_KERNEL_ARG_NAME), b"out\0");
        assert_eq!(info(CL_KERNEL_ARG_TYPE_NAME), b"int*\0");
        assert_eq!(
            info(CL_KERNEL_ARG_TYPE_QUALIFIER),
            u64::from(CL_KERNEL_ARG_TYPE_RESTRICT).to_ne_bytes()
        );
    });
}
