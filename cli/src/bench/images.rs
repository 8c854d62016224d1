//! Kernels that read and write images, and transfers of images.

use anyhow::{Result, ensure};
use vkcl_client::sys::*;
use vkcl_client::{Image, Info, Pod, image_desc};

use super::Benchmark;
use super::rig::{Figure, Rig, Unsupported, random_bytes, random_floats, random_words};

pub const KERNELS: &[Benchmark] =
    &[("image-3d-integer", project_volume), ("image-linear", resample)];
pub const TRANSFERS: &[Benchmark] = &[("write-image", write), ("read-image", read)];

/// An RGBA image that holds `data`. It is 3D unless it has one slice.
fn image<T: Pod>(
    rig: &Rig,
    channel_type: cl_channel_type,
    extent: [usize; 3],
    data: &[T],
) -> Result<Image> {
    ensure!(rig.device.info::<cl_bool>(CL_DEVICE_IMAGE_SUPPORT)? == CL_TRUE, Unsupported("images"));
    let kind = if extent[2] == 1 { CL_MEM_OBJECT_IMAGE2D } else { CL_MEM_OBJECT_IMAGE3D };
    let image =
        rig.context.image(CL_MEM_READ_ONLY, (CL_RGBA, channel_type), &image_desc(kind, extent))?;
    rig.queue.write_image(&image, [0; 3], extent, data)?;
    Ok(image)
}

fn project_volume(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void k(global uint4 *out, read_only image3d_t volume) {
            int x = get_global_id(0), y = get_global_id(1);
            uint4 sum = 0;
            for (int z = 0; z < get_image_depth(volume); z++)
                sum += read_imageui(volume, nearest, (int4)(x, y, z, 0));
            out[y * get_image_width(volume) + x] = sum;
        }";
    let (n, depth) = (rig.pick([32, 256, 512]), rig.pick([16, 32, 128]));
    let (voxels, out) = (random_bytes(4 * n * n * depth), rig.output::<u32>(4 * n * n)?);
    let volume = image(rig, CL_UNSIGNED_INT8, [n, n, depth], &voxels)?;
    let time = rig.time_kernel(SOURCE, &[&out, &volume], &[n, n], &[])?;
    rig.check(&out, |i| voxels[i..].iter().step_by(4 * n * n).copied().map(u32::from).sum())?;
    Ok(time.rate(n * n * depth, "Gtexel/s"))
}

/// Samples halfway between texels, where every device's weights are exact.
fn resample(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "
        kernel void k(global float4 *out, read_only image2d_t in, sampler_t linear) {
            int x = get_global_id(0), y = get_global_id(1);
            float4 sum = 0;
            for (int tap = 1; tap <= 4; tap++)
                sum += read_imagef(in, linear, (float2)(x + tap, y + tap));
            out[y * get_global_size(0) + x] = sum;
        }";
    let n = rig.pick([64, 1024, 2048]);
    let (texels, out) = (random_floats(4 * n * n, 0), rig.output::<f32>(4 * n * n)?);
    let input = image(rig, CL_FLOAT, [n, n, 1], &texels)?;
    let sampler = rig.context.sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR)?;
    let time = rig.time_kernel(SOURCE, &[&out, &input, &sampler], &[n, n], &[])?;
    rig.check_close(&out, 1e-3, |i| {
        let texel = |dx: usize, dy: usize| {
            let (x, y) = ((i / 4 % n + dx).min(n - 1), (i / 4 / n + dy).min(n - 1));
            f64::from(texels[4 * (y * n + x) + i % 4])
        };
        (0..4)
            .map(|at| texel(at, at) + texel(at + 1, at) + texel(at, at + 1) + texel(at + 1, at + 1))
            .sum::<f64>()
            / 4.0
    })?;
    Ok(time.rate(4 * n * n, "Gtexel/s"))
}

/// Times writes, or reads, of a whole image.
fn transfer(rig: &Rig, is_write: bool) -> Result<Figure> {
    let n = rig.pick([256, 2048, 4096]);
    let (extent, data) = ([n, n, 1], random_words(4 * n * n));
    let mut back = vec![1; data.len()];
    let image = image(rig, CL_UNSIGNED_INT32, extent, if is_write { &back } else { &data })?;
    let mut read = || rig.queue.read_image(&image, [0; 3], extent, &mut back);
    let time = match is_write {
        true => rig.time(|| rig.queue.write_image(&image, [0; 3], extent, &data))?,
        false => rig.time(&mut read)?,
    };
    read()?;
    ensure!(back == data, "the image did not keep its contents");
    Ok(time.bandwidth(size_of_val(&*data)))
}

fn write(rig: &Rig) -> Result<Figure> {
    transfer(rig, true)
}

fn read(rig: &Rig) -> Result<Figure> {
    transfer(rig, false)
}
