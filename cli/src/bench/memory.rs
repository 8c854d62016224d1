//! Kernels that are limited by memory.

use anyhow::Result;

use super::Benchmark;
use super::rig::{Figure, Rig, noise, random_bytes, random_floats, random_words};

pub const KERNELS: &[Benchmark] = &[
    ("saxpy", saxpy),
    ("stream-float4", stream),
    ("reduction", reduction),
    ("scan", scan),
    ("transpose", transpose),
    ("stencil", stencil),
    ("histogram", histogram),
    ("bytes", bytes),
    ("gather", gather),
    ("sparse-matrix", sparse_matrix),
];

const LENGTH: [usize; 3] = [1 << 16, 1 << 22, 1 << 25];
const SIDE: [usize; 3] = [256, 2048, 6144];

fn saxpy(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float *z, global const float *x, global const float *y, float a) {
            size_t i = get_global_id(0);
            z[i] = a * x[i] + y[i];
        }";
    let n = rig.pick(LENGTH);
    let (x, y, z) = (random_floats(n, 0), random_floats(n, 1), rig.output::<f32>(n)?);
    let time =
        rig.time_kernel(SOURCE, &[&z, &rig.input(&x)?, &rig.input(&y)?, &3f32], &[n], &[])?;
    rig.check_close(&z, 1e-6, |i| f64::from(3.0 * x[i] + y[i]))?;
    Ok(time.bandwidth(12 * n))
}

fn stream(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float4 *out, global const float4 *in) {
            int i = get_global_id(0);
            out[i] = in[i].wzyx * 2.0f;
        }";
    let n = rig.pick(LENGTH);
    let (x, out) = (random_floats(n, 0), rig.output::<f32>(n)?);
    let time = rig.time_kernel(SOURCE, &[&out, &rig.input(&x)?], &[n / 4], &[])?;
    rig.check(&out, |i| x[i ^ 3] * 2.0)?;
    Ok(time.bandwidth(8 * n))
}

fn reduction(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float *sums, global const float *in, local float *partial) {
            uint id = get_local_id(0), size = get_local_size(0);
            global const float *block = in + get_group_id(0) * size * 16;
            float sum = 0;
            for (uint i = id; i < size * 16; i += size)
                sum += block[i];
            partial[id] = sum;
            for (uint step = size / 2; step > 0; step /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (id < step)
                    partial[id] += partial[id + step];
            }
            if (id == 0)
                sums[get_group_id(0)] = partial[0];
        }";
    let (n, group) = (rig.pick(LENGTH), rig.tile()?.pow(2));
    let (x, sums) = (random_floats(n, 0), rig.output::<f32>(n / group / 16)?);
    let partial = vkcl_client::Local(4 * group);
    let time = rig.time_kernel(SOURCE, &[&sums, &rig.input(&x)?, &partial], &[n / 16], &[group])?;
    rig.check_close(&sums, 1e-5, |i| {
        x[i * group * 16..][..group * 16].iter().copied().map(f64::from).sum()
    })?;
    Ok(time.bandwidth(4 * n))
}

fn scan(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global uint *out, global const uint *in) {
            local uint sums[TILE * TILE];
            uint id = get_local_id(0);
            sums[id] = in[get_global_id(0)];
            for (uint step = 1; step < TILE * TILE; step *= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                uint left = id >= step ? sums[id - step] : 0;
                barrier(CLK_LOCAL_MEM_FENCE);
                sums[id] += left;
            }
            out[get_global_id(0)] = sums[id];
        }";
    let (n, group) = (rig.pick(LENGTH) / 4, rig.tile()?.pow(2));
    let (x, out) = (random_words(n), rig.output::<u32>(n)?);
    let time = rig.time_kernel(SOURCE, &[&out, &rig.input(&x)?], &[n], &[group])?;
    rig.check(&out, |i| x[i - i % group..=i].iter().fold(0, |sum, &word| word.wrapping_add(sum)))?;
    Ok(time.bandwidth(8 * n))
}

fn transpose(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float *out, global const float *in, int n) {
            local float tile[TILE][TILE + 1];
            int x = get_local_id(0), y = get_local_id(1);
            int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
            tile[y][x] = in[(top + y) * n + left + x];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[(left + y) * n + top + x] = tile[x][y];
        }";
    let (n, tile) = (rig.pick(SIDE), rig.tile()?);
    let (x, out) = (random_floats(n * n, 0), rig.output::<f32>(n * n)?);
    let time =
        rig.time_kernel(SOURCE, &[&out, &rig.input(&x)?, &(n as i32)], &[n, n], &[tile, tile])?;
    rig.check(&out, |i| x[i % n * n + i / n])?;
    Ok(time.bandwidth(8 * n * n))
}

fn stencil(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float *out, global const float *in, constant float *weights, int n) {
            int x = get_global_id(0), y = get_global_id(1);
            float sum = 0;
            for (int dy = -2; dy <= 2; dy++)
                for (int dx = -2; dx <= 2; dx++)
                    sum += weights[(dy + 2) * 5 + dx + 2]
                         * in[clamp(y + dy, 0, n - 1) * n + clamp(x + dx, 0, n - 1)];
            out[y * n + x] = sum;
        }";
    let n = rig.pick(SIDE);
    let (x, weights, out) =
        (random_floats(n * n, 0), random_floats(25, 1), rig.output::<f32>(n * n)?);
    let time = rig.time_kernel(
        SOURCE,
        &[&out, &rig.input(&x)?, &rig.input(&weights)?, &(n as i32)],
        &[n, n],
        &[],
    )?;
    let near = |at: usize, step: usize| (at + step).saturating_sub(2).min(n - 1);
    rig.check_close(&out, 1e-5, |i| {
        (0..25)
            .map(|tap| f64::from(weights[tap] * x[near(i / n, tap / 5) * n + near(i % n, tap % 5)]))
            .sum()
    })?;
    Ok(time.flops(50 * n * n))
}

fn histogram(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global uint *bins, global const uint *in, uint n) {
            local uint counts[256];
            for (uint bin = get_local_id(0); bin < 256; bin += get_local_size(0))
                counts[bin] = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint i = get_global_id(0); i < n; i += get_global_size(0))
                atomic_inc(&counts[in[i] >> 24]);
            barrier(CLK_LOCAL_MEM_FENCE);
            for (uint bin = get_local_id(0); bin < 256; bin += get_local_size(0))
                atomic_add(&bins[bin], counts[bin]);
        }";
    let (n, group) = (rig.pick(LENGTH), rig.tile()?.pow(2));
    let x = random_words(n);
    let (input, bins) = (rig.input(&x)?, rig.output::<u32>(256)?);
    let kernel = rig.kernel(SOURCE, &[&bins, &input, &(n as u32)])?;
    let mut launches = 0u32;
    let time = rig.time(|| {
        launches += 1;
        rig.queue.launch(&kernel, &[n / 64], &[group])
    })?;
    let mut counts = [0u32; 256];
    x.iter().for_each(|word| counts[(word >> 24) as usize] += 1);
    rig.check(&bins, |bin| counts[bin].wrapping_mul(launches))?;
    Ok(time.bandwidth(4 * n))
}

fn bytes(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global uchar *gray, global const uchar *rgb) {
            size_t i = get_global_id(0);
            gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
        }";
    let n = rig.pick(LENGTH);
    let (rgb, gray) = (random_bytes(3 * n), rig.output::<u8>(n)?);
    let time = rig.time_kernel(SOURCE, &[&gray, &rig.input(&rgb)?], &[n], &[])?;
    let weighted = |i: usize| {
        [77, 150, 29].iter().zip(&rgb[3 * i..]).map(|(w, &c)| w * u32::from(c)).sum::<u32>()
    };
    rig.check(&gray, |i| (weighted(i) >> 8) as u8)?;
    Ok(time.bandwidth(4 * n))
}

fn gather(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float *out, global const float *table, global const uint *indices) {
            size_t i = get_global_id(0);
            out[i] = table[indices[i]];
        }";
    let n = rig.pick(LENGTH) / 2;
    let indices: Vec<_> = (0..n).map(|i| noise(i) % n as u32).collect();
    let (table, out) = (random_floats(n, 1), rig.output::<f32>(n)?);
    let time =
        rig.time_kernel(SOURCE, &[&out, &rig.input(&table)?, &rig.input(&indices)?], &[n], &[])?;
    rig.check(&out, |i| table[indices[i] as usize])?;
    Ok(time.bandwidth(12 * n))
}

fn sparse_matrix(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float *y, global const int *starts, global const int *columns,
                      global const float *values, global const float *x) {
            int row = get_global_id(0);
            float sum = 0;
            for (int i = starts[row]; i < starts[row + 1]; i++)
                sum += values[i] * x[columns[i]];
            y[row] = sum;
        }";
    let n = rig.pick(LENGTH) / 32;
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..n {
        for _ in 0..noise(row) % 32 {
            columns.push(((row + noise(columns.len()) as usize % 2048) % n) as i32);
        }
        starts.push(columns.len() as i32);
    }
    let (values, x, y) =
        (random_floats(columns.len(), 0), random_floats(n, 1), rig.output::<f32>(n)?);
    let (indices, numbers) =
        ([rig.input(&starts)?, rig.input(&columns)?], [rig.input(&values)?, rig.input(&x)?]);
    let time = rig.time_kernel(
        SOURCE,
        &[&y, &indices[0], &indices[1], &numbers[0], &numbers[1]],
        &[n],
        &[],
    )?;
    let term = |i: i32| f64::from(values[i as usize] * x[columns[i as usize] as usize]);
    rig.check_close(&y, 1e-5, |row| (starts[row]..starts[row + 1]).map(term).sum())?;
    Ok(time.flops(2 * columns.len()))
}
