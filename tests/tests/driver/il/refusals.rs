//! Modules that are malformed, or ask for what there is not.

use vkcl_tests::sys::*;
use vkcl_tests::{Rig, run};

use super::{Module, assemble};

fn log(rig: &Rig, text: &str) -> String {
    let error = rig.context.program_from_il(&assemble(text)).unwrap().build("").unwrap_err();
    assert_eq!(error.code, CL_BUILD_PROGRAM_FAILURE);
    error.what
}

#[test]
fn bytes_that_are_no_module_are_an_invalid_value() {
    run(|rig| {
        let good = Module::default().bytes();
        let with_word = |index: usize, word: u32| {
            [&good[..4 * index], &word.to_le_bytes(), &good[4 * index + 4..]].concat()
        };
        let (future, no_length, too_long) =
            (with_word(1, 0x10700), with_word(5, 17), with_word(5, !0));
        let cut = [&good[..16], &good[..20], &good[..good.len() - 1], &good[..good.len() - 4]];
        for bytes in
            cut.into_iter().chain([&b"kernel void k() {}  "[..], &future, &no_length, &too_long])
        {
            assert_eq!(rig.context.program_from_il(bytes).unwrap_err().code, CL_INVALID_VALUE);
        }
    });
}

#[test]
fn the_log_says_what_is_wrong() {
    let with_body = |body| Module { body, ..Module::default() }.text();
    let good = with_body("");
    let cases = [
        (good.replace("Physical64", "Physical32"), "must be Physical64"),
        (good.replace("OpCapability Int8", "OpCapability Pipes"), "capability Pipes"),
        (good.replace("OpenCL.std", "GLSL.std.450"), "instruction set GLSL.std.450"),
        (with_body("%x = OpIAdd %uint %u1 %missing"), "OpIAdd at byte"),
        (with_body("%x = OpIAdd %uint %u1 %f1"), "breaks a rule"),
        (with_body("%x = OpCompositeExtract %uint %u1 2"), "out of range"),
        (with_body("%x = OpExtInst %float %std pow %f1 %u1"), "pow(float,uint)"),
        (with_body("%x = OpFunctionCall %void %k %out"), "recursively"),
    ];
    run(|rig| {
        for (text, complaint) in &cases {
            let log = log(rig, text);
            assert!(log.contains(complaint), "{complaint:?} is not in {log}");
        }
    });
}

/// Each level doubles the constant, to a terabyte.
#[test]
fn a_small_module_cannot_expand_without_limit() {
    let mut declarations =
        "%t0 = OpTypeArray %uint %u1 %c0 = OpConstantComposite %t0 %u1\n".to_owned();
    for (inner, level) in (0..38).zip(1..) {
        declarations += &format!("%t{level} = OpTypeArray %t{inner} %u2\n");
        declarations += &format!("%c{level} = OpConstantComposite %t{level} %c{inner} %c{inner}\n");
    }
    declarations += "%p = OpTypePointer CrossWorkgroup %t38 %v = OpVariable %p CrossWorkgroup %c38";
    let text = Module { declarations: &declarations, ..Module::default() }.text();
    run(|rig| assert!(log(rig, &text).contains("expands past the limit")));
}

#[test]
fn no_damaged_word_makes_the_compiler_fail() {
    let module = Module {
        declarations: "%pair = OpTypeStruct %uint %uint4 %none = OpConstantNull %pair",
        body: "
            %own = OpVariable %private Function %u9
            %x = OpLoad %uint %own Aligned 4
            %both = OpCompositeInsert %pair %x %none 1 2
            %lanes = OpCompositeExtract %uint4 %both 1
            OpSwitch %x %end 9 %case
            %case = OpLabel
            %turned = OpVectorShuffle %uint4 %lanes %lanes 2 3 4 5
            %picked = OpVectorExtractDynamic %uint %turned %x
            %bits = OpExtInst %uint %std clz %picked
            OpBranch %end
            %end = OpLabel
            %y = OpPhi %uint %x %entry %bits %case",
        results: "%y",
        ..Module::default()
    };
    run(|rig| {
        let (good, mut random, mut built) = (module.bytes(), fastrand::Rng::with_seed(1), 0);
        for _ in 0..3000 {
            let mut bytes = good.clone();
            bytes[4 * random.usize(5..good.len() / 4)] = random.u8(..80);
            match rig.context.program_from_il(&bytes).and_then(|program| program.build("")) {
                Ok(()) => built += 1,
                Err(error) => assert!(!error.what.contains("internal"), "{error}"),
            }
        }
        assert!((100..2900).contains(&built), "{built} modules were built");
    });
}
