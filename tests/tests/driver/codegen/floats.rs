//! Floating-point arithmetic that drivers are apt to get wrong.

use vkcl_tests::run;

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

#[test]
fn a_denormal_constant_is_added_exactly() {
    let source = "kernel void k(global const double *in, global double2 *out) {
        double x = in[get_global_id(0)];
        out[get_global_id(0)] = (double2)(x + 0x3p-1074, 0x0.8p-1022 - x);
    }";
    run(|rig| {
        if !rig.has("cl_khr_fp64") {
            return;
        }
        let (least, normal) = (f64::from_bits(1), f64::MIN_POSITIVE);
        let sizes = [0.0, 3.0 * least, normal / 2.0, normal, 5.0 * normal, 1e-280, 1.0, f64::MAX];
        let mut numbers = sizes.map(|x| [x, -x]).concat();
        let mut out = vec![[0f64; 2]; numbers.len()];
        rig.run(source, &[numbers.len()], &mut [&mut numbers, &mut out]);
        for (x, results) in numbers.into_iter().zip(out) {
            let expected = [x + 3.0 * least, normal / 2.0 - x];
            assert_eq!(results.map(f64::to_bits), expected.map(f64::to_bits), "x = {x:e}");
        }
    });
}
