//! Kernels that are limited by arithmetic.

use anyhow::Result;

use super::Benchmark;
use super::rig::{Figure, Rig, random_floats};

pub const KERNELS: &[Benchmark] = &[
    ("gemm-naive", gemm_naive),
    ("gemm-tiled", gemm_tiled),
    ("n-body", n_body),
    ("exp-log", exp_log),
    ("sin-cos-pow", sin_cos_pow),
    ("divergent-loop", divergent_loop),
    ("hash-32", hash_32),
    ("hash-64", hash_64),
    ("fp16", |rig| rig.require("cl_khr_fp16").and_then(|()| multiply_add(rig, "half", 2e-2))),
    ("fp32", |rig| multiply_add(rig, "float", 1e-5)),
    ("fp64", |rig| rig.require("cl_khr_fp64").and_then(|()| multiply_add(rig, "double", 1e-6))),
    ("fp64-functions", fp64_functions),
];

const ITEMS: [usize; 3] = [1 << 12, 1 << 17, 1 << 22];

/// Times a kernel whose work-items each compute a square of side `block` of a matrix product.
fn gemm(rig: &Rig, source: &str, n: usize, block: usize) -> Result<Figure> {
    let (a, b, c) = (random_floats(n * n, 0), random_floats(n * n, 1), rig.output::<f32>(n * n)?);
    let (global, local) = ([n / block; 2], [rig.tile()?; 2]);
    let time = rig.time_kernel(
        source,
        &[&c, &rig.input(&a)?, &rig.input(&b)?, &(n as i32)],
        &global,
        &local,
    )?;
    rig.check_close(&c, 1e-4, |i| {
        (0..n).map(|k| f64::from(a[i / n * n + k] * b[k * n + i % n])).sum()
    })?;
    Ok(time.flops(2 * n * n * n))
}

fn gemm_naive(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float *c, global const float *a, global const float *b, int n) {
            size_t column = get_global_id(0), row = get_global_id(1);
            float sum = 0;
            for (int i = 0; i < n; i++)
                sum += a[row * n + i] * b[i * n + column];
            c[row * n + column] = sum;
        }";
    gemm(rig, SOURCE, rig.pick([64, 384, 2048]), 1)
}

fn gemm_tiled(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        #define BLOCK 4
        kernel void k(global float *c, global const float *a, global const float *b, int n) {
            local float left[TILE][TILE * BLOCK + 1], right[TILE][TILE * BLOCK];
            int x = get_local_id(0), y = get_local_id(1);
            int column = get_group_id(0) * TILE * BLOCK, row = get_group_id(1) * TILE * BLOCK;
            float sum[BLOCK][BLOCK] = {{0}};
            for (int start = 0; start < n; start += TILE) {
                for (int i = 0; i < BLOCK; i++) {
                    left[x][y + i * TILE] = a[(row + y + i * TILE) * n + start + x];
                    right[y][x + i * TILE] = b[(start + y) * n + column + x + i * TILE];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
                for (int step = 0; step < TILE; step++) {
                    float across[BLOCK];
                    for (int j = 0; j < BLOCK; j++)
                        across[j] = right[step][x + j * TILE];
                    for (int i = 0; i < BLOCK; i++)
                        for (int j = 0; j < BLOCK; j++)
                            sum[i][j] += left[step][y + i * TILE] * across[j];
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            for (int i = 0; i < BLOCK; i++)
                for (int j = 0; j < BLOCK; j++)
                    c[(row + y + i * TILE) * n + column + x + j * TILE] = sum[i][j];
        }";
    gemm(rig, SOURCE, rig.pick([128, 512, 4096]), 4)
}

fn n_body(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float4 *pull, global const float4 *bodies, int n) {
            local float4 near[TILE * TILE];
            float3 here = bodies[get_global_id(0)].xyz, sum = 0;
            for (int start = 0; start < n; start += TILE * TILE) {
                near[get_local_id(0)] = bodies[start + get_local_id(0)];
                barrier(CLK_LOCAL_MEM_FENCE);
                for (int i = 0; i < TILE * TILE; i++) {
                    float3 apart = near[i].xyz - here;
                    float inverse = rsqrt(dot(apart, apart) + 0.01f);
                    sum += apart * (near[i].w * inverse * inverse * inverse);
                }
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            pull[get_global_id(0)] = (float4)(sum / n, 0);
        }";
    let (n, group) = (rig.pick([512, 4096, 65536]), rig.tile()?.pow(2));
    let (bodies, pull) = (random_floats(4 * n, 0), rig.output::<f32>(4 * n)?);
    let time =
        rig.time_kernel(SOURCE, &[&pull, &rig.input(&bodies)?, &(n as i32)], &[n], &[group])?;
    rig.check_close(&pull, 1e-3, |i| {
        let force = |other: &[f32]| {
            let apart = [0, 1, 2].map(|axis| f64::from(other[axis] - bodies[i / 4 * 4 + axis]));
            let square = apart.iter().map(|side| side * side).sum::<f64>() + 0.01;
            apart.get(i % 4).unwrap_or(&0.0) * f64::from(other[3]) / (square * square.sqrt())
        };
        bodies.chunks(4).map(force).sum::<f64>() / n as f64
    })?;
    Ok(time.flops(20 * n * n))
}

/// Times the sum of an expression of `x` at 16 points per work-item, in `float` or `double`.
fn sum_of(rig: &Rig, real: &str, expression: &str, reference: fn(f64) -> f64) -> Result<Figure> {
    let source = format!(
        "kernel void k(global float *out, global const float *in) {{
            {real} x = in[get_global_id(0)], sum = 0;
            for (int i = 0; i < 16; i++) {{
                x += 0.25f;
                sum += {expression};
            }}
            out[get_global_id(0)] = sum;
        }}"
    );
    let n = rig.pick(ITEMS);
    let (x, out) = (random_floats(n, 0), rig.output::<f32>(n)?);
    let time = rig.time_kernel(&source, &[&out, &rig.input(&x)?], &[n], &[])?;
    rig.check_close(&out, 1e-5, |i| {
        (1..=16).map(|step| reference(f64::from(x[i]) + 0.25 * f64::from(step))).sum()
    })?;
    Ok(time.rate(16 * n, "Gpoint/s"))
}

fn exp_log(rig: &Rig) -> Result<Figure> {
    sum_of(rig, "float", "exp(-x) * sqrt(x) + log(x + 1) / x", |x| {
        (-x).exp() * x.sqrt() + (x + 1.0).ln() / x
    })
}

fn sin_cos_pow(rig: &Rig) -> Result<Figure> {
    sum_of(rig, "float", "sin(x) * cos(2 * x) + pow(x, 1.25f)", |x| {
        x.sin() * (2.0 * x).cos() + x.powf(1.25)
    })
}

fn fp64_functions(rig: &Rig) -> Result<Figure> {
    rig.require("cl_khr_fp64")?;
    sum_of(rig, "double", "exp(-x) * sin(x) + log(x + 1) / sqrt(x)", |x| {
        (-x).exp() * x.sin() + (x + 1.0).ln() / x.sqrt()
    })
}

/// Counts the steps of the Collatz sequence, in 32 bits and up to a limit.
fn divergent_loop(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global uint *out) {
            uint x = get_global_id(0) + 1, steps = 0;
            while (steps < 500) {
                if (x == 1)
                    break;
                x = x & 1 ? 3 * x + 1 : x / 2;
                steps++;
            }
            out[get_global_id(0)] = steps;
        }";
    let n = rig.pick(ITEMS);
    let out = rig.output::<u32>(n)?;
    let time = rig.time_kernel(SOURCE, &[&out], &[n], &[])?;
    let next = |&x: &u32| Some(if x & 1 == 1 { x.wrapping_mul(3).wrapping_add(1) } else { x / 2 });
    rig.check(&out, |i| {
        std::iter::successors(Some(i as u32 + 1), next).take(500).take_while(|&x| x != 1).count()
            as u32
    })?;
    Ok(time.rate(n, "Gitem/s"))
}

/// Rounds of additions, rotations and exclusive ors on a private array, as in a stream cipher.
fn hash_32(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        void mix_words(uint *a, uint *b, uint *c, uint turn) {
            *a += *b;
            *c = rotate(*c ^ *a, turn);
        }
        kernel void k(global uint *out) {
            uint state[16], digest = 0;
            for (uint i = 0; i < 16; i++)
                state[i] = get_global_id(0) * 16 + i;
            for (int round = 0; round < 20; round++) {
                #pragma unroll
                for (uint i = 0; i < 16; i++)
                    mix_words(&state[i], &state[(i + 5) % 16], &state[(i + 10) % 16], i + 7);
            }
            for (uint i = 0; i < 16; i++)
                digest ^= state[i];
            out[get_global_id(0)] = digest;
        }";
    let n = rig.pick(ITEMS);
    let out = rig.output::<u32>(n)?;
    let time = rig.time_kernel(SOURCE, &[&out], &[n], &[])?;
    rig.check(&out, |item| {
        let mut state: [u32; 16] = std::array::from_fn(|i| (item * 16 + i) as u32);
        for i in (0..20).flat_map(|_| 0..16) {
            state[i] = state[i].wrapping_add(state[(i + 5) % 16]);
            state[(i + 10) % 16] = (state[(i + 10) % 16] ^ state[i]).rotate_left(i as u32 + 7);
        }
        state.iter().fold(0, |digest, word| digest ^ word)
    })?;
    Ok(time.rate(320 * n, "Gstep/s"))
}

fn hash_64(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global ulong *out) {
            ulong x = get_global_id(0);
            for (uint i = 0; i < 128; i++)
                x = rotate((x ^ x >> 31) * 0x9e3779b97f4a7c15UL, 23UL) + i;
            out[get_global_id(0)] = x;
        }";
    let n = rig.pick(ITEMS);
    let out = rig.output::<u64>(n)?;
    let time = rig.time_kernel(SOURCE, &[&out], &[n], &[])?;
    let step = |x: u64, i| {
        (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23).wrapping_add(i)
    };
    rig.check(&out, |item| (0..128).fold(item as u64, step))?;
    Ok(time.rate(128 * n, "Gstep/s"))
}

/// Chains of multiplications and additions on vectors of a real type. They converge, so rounding
/// errors stay small.
fn multiply_add(rig: &Rig, real: &str, tolerance: f64) -> Result<Figure> {
    let source = format!(
        "#ifdef cl_khr_fp16
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        #endif
        kernel void k(global float4 *out, global const float4 *in) {{
            {real}4 x = convert_{real}4(in[get_global_id(0)] * 0.75f), a = 0, b = 1;
            #pragma unroll 16
            for (int i = 0; i < 256; i++) {{
                a = a * x + x;
                b = b * x - x;
            }}
            out[get_global_id(0)] = convert_float4(a - b);
        }}"
    );
    let n = rig.pick(ITEMS) / 4;
    let (x, out) = (random_floats(4 * n, 0), rig.output::<f32>(4 * n)?);
    let time = rig.time_kernel(&source, &[&out, &rig.input(&x)?], &[n], &[])?;
    rig.check_close(&out, tolerance, |i| {
        let x = f64::from(x[i] * 0.75);
        2.0 * x / (1.0 - x)
    })?;
    Ok(time.flops(4 * 4 * 256 * n))
}
