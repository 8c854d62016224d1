//! Floating-point arithmetic that drivers are apt to get wrong.

use std::path::Path;

use vkcl_tests::sys::*;
use vkcl_tests::{Case, Info, run};

#[test]
fn negated_operands_keep_zeros_and_special_values() {
    let source = "kernel void k(global const float *in, global float4 *out) {
        float x = in[get_global_id(0) / 5], y = in[get_global_id(0) % 5];
        out[get_global_id(0)] = (float4)(-x * y, -x + y, x * y - x, x - x * y);
    }";
    run(|rig| {
        let mut numbers = vec![0.0, -0.0, 1.0, f32::NEG_INFINITY, f32::NAN];
        let mut out = vec![[0f32; 4]; 25];
        rig.run(source, &[25], &mut [&mut numbers, &mut out]);
        for (at, results) in out.into_iter().enumerate() {
            let (x, y) = (numbers[at / 5], numbers[at % 5]);
            let expected = [-x * y, -x + y, x * y - x, x - x * y];
            assert_eq!(format!("{results:?}"), format!("{expected:?}"), "x = {x}, y = {y}");
        }
    });
}

#[test]
fn each_lane_of_a_wide_vector_gets_the_scalar_result() {
    let source = "kernel void k(global const float *in, global float *wide, global float *scalar) {
        size_t i = get_global_id(0);
        scalar[i] = erfc(in[i]);
        if (i % 16 == 0)
            vstore16(erfc(vload16(0, in + i)), 0, wide + i);
    }";
    run(|rig| {
        let mut numbers: Vec<f32> = (0..64).map(|i| i as f32 / 16.0).collect();
        let (mut wide, mut scalar) = (vec![0f32; 64], vec![1f32; 64]);
        rig.run(source, &[64], &mut [&mut numbers, &mut wide, &mut scalar]);
        assert_eq!(wide, scalar);
    });
}

/// Without this, a layer that failed to load would let every test pass.
#[test]
fn the_sloppy_layer_spoils_the_drivers_own_instructions() {
    let source = "kernel void k(global float *x) {
        x[1] = mad(x[0], x[0], -x[1]), x[2] = native_divide(x[2], x[3]), x[3] = native_sqrt(x[3]);
    }";
    run(|rig| {
        if std::env::var_os("TEST_SLOPPY").is_none() {
            vkcl_tests::skip("ci/sloppy is not in use");
        }
        let x = 1f32.next_up();
        let mut numbers = vec![x, x * x, 27.0, 9.0];
        rig.run(source, &[1], &mut [&mut numbers]);
        let three = 3f32.to_bits();
        assert_eq!(numbers[1..], [0, three + 2, three + 4].map(f32::from_bits));
    });
}

#[test]
fn an_unknown_driver_is_measured_once() {
    let measured = |mode, cache: &Path, is_fused: bool| {
        let is_sloppy = std::env::var_os("TEST_SLOPPY").is_some();
        let case = Case::default().env("VKCL_LOG", "info").env("VKCL_CACHE_DIR", cache);
        (if is_sloppy { case.env("TEST_SLOPPY", mode) } else { case }).run(|rig| {
            if !is_sloppy {
                vkcl_tests::skip("ci/sloppy is not in use");
            }
            let config: u64 = rig.device.info(CL_DEVICE_SINGLE_FP_CONFIG).unwrap();
            assert_eq!(config & CL_FP_FMA != 0, is_fused);
        })
    };
    let caches = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let outputs = [("1", 0, false), ("unspoiled", 1, true), ("unspoiled", 1, true)]
        .map(|(mode, cache, is_fused)| measured(mode, caches[cache].path(), is_fused));
    if !outputs[0].skipped {
        let verdicts = outputs.each_ref().map(|it| it.stderr.split_once("was measured: "));
        let [poor, good, again] = verdicts.map(|it| it?.1.lines().next());
        assert_eq!(poor, Some("Capabilities(0x0)"));
        assert_eq!(good, Some("Capabilities(FUSED_FMA | FUSED_FMA64 | ACCURATE_ROOTS)"));
        assert_eq!(again, None);
    }
}

#[test]
fn the_relaxed_logarithm_of_a_denormal_is_right_or_that_of_zero() {
    run(|rig| {
        let source = "kernel void k(global float *x) { x[1] = log2(x[0]); x[2] = log(x[0]); }";
        let mut values = vec![f32::from_bits(0x1000), 0.0, 0.0];
        rig.launch(
            &rig.kernel(source, "-cl-unsafe-math-optimizations"),
            &[1],
            &[],
            &mut [&mut values],
        );
        for (found, right) in [(values[1], -137.0), (values[2], -137.0 * 2f32.ln())] {
            assert!(found == f32::NEG_INFINITY || (found - right).abs() < 1e-3, "{found}");
        }
    });
}
