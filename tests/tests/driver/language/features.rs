//! Kernels that check themselves, one for each part of the language.

use vkcl_tests::{Rig, run};

/// Runs a kernel of the `kernels` folder. Every `CHECK` in it must be reached, and hold.
fn check(rig: &Rig, source: &str, options: &str) {
    let whole = format!("{}#line 1\n{source}", include_str!("kernels/check.h"));
    let mut marks = vec![0; source.lines().count() + 1];
    rig.launch(&rig.kernel(whole, options), &[1], &[], &mut [&mut marks, &mut 0]);
    let lines = source.lines().zip(&marks[1..]);
    let failed: Vec<_> =
        lines.filter(|&(line, &mark)| line.contains("CHECK(") && mark != 1).collect();
    assert!(failed.is_empty(), "with '{options}': {failed:#?}");
}

macro_rules! kernels {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            run(|rig| check(rig, include_str!(concat!("kernels/", stringify!($name), ".cl")), ""));
        }
    )*};
}
kernels!(operators statements aggregates pointers vectors extensions);

#[test]
fn generic_pointers_and_program_scope_variables() {
    run(|rig| {
        for options in ["-cl-std=CL2.0", "-cl-std=CL3.0"] {
            check(rig, include_str!("kernels/generic.cl"), options);
        }
    });
}

#[test]
fn products_fuse_only_where_the_language_allows() {
    run(|rig| {
        let source = "kernel void k(global float *p) {
            float a = p[0], product = a * a;
            p[1] = product - 1;
            {
                #pragma OPENCL FP_CONTRACT OFF
                p[2] = a * a - 1;
            }
        }";
        let mut data = vec![1.0 + 2f32.powi(-12), 0.0, 0.0];
        rig.run(source, &[1], &mut [&mut data]);
        assert_eq!(data[1..], [2f32.powi(-11); 2]);
    });
}
