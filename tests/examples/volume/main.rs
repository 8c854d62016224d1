//! Crops the head out of a synthetic CT scan, projects it from four sides, checks every pixel
//! against the same projection on the host, and saves a PNG. It runs on any OpenCL platform.
//!
//! Usage: `volume [OUTPUT.png]`

mod scan;

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use std::time::Instant;

use scan::{CROP, SCAN, SIDE};
use vkcl_client::sys::*;
use vkcl_client::{Context, Device, Image, Info, Platform, Queue, Rect, check, cl, image_desc};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Pixel = [u8; 4];

/// The directions of the rays. As multiples of 1/256 they keep every coordinate exact, so that the
/// device and the host visit the same voxels.
const VIEWS: [[f32; 2]; 4] = [[0.0, 1.0], [0.5, 0.8671875], [0.8671875, 0.5], [1.0, 0.0]];

fn main() -> Result<()> {
    let output = std::env::args_os().nth(1).map_or_else(|| "volume.png".into(), PathBuf::from);
    let device = first_device()?;
    println!("device: {}", device.text(CL_DEVICE_NAME)?);
    let (scan, palette) = (scan::voxels(), palette());

    let start = Instant::now();
    let context = Context::new(&[device])?;
    let queue = context.queue(device, 0)?;
    let volume = crop(&context, &queue, &scan)?;
    let picture = project(&context, &queue, &volume, &palette)?;
    let size = [picture.info(CL_IMAGE_WIDTH)?, picture.info(CL_IMAGE_HEIGHT)?, 1];
    let mut pixels = vec![Pixel::default(); size[0] * size[1]];
    queue.read_image(&picture, [0; 3], size, &mut pixels)?;
    println!(
        "cropped {SCAN:?} voxels to {SIDE}³ and drew {} views in {:.0?}",
        VIEWS.len(),
        start.elapsed()
    );

    let expected = |index| project_on_host(&scan, &palette, index % size[0], index / size[0]);
    let wrong = (0..pixels.len()).filter(|&index| pixels[index] != expected(index)).count();
    if wrong > 0 {
        return Err(format!("{wrong} of {} pixels differ from the host's", pixels.len()).into());
    }
    save(&output, size, &pixels).map_err(|error| format!("{}: {error}", output.display()))?;
    println!("all {} pixels match the host's; wrote {}", pixels.len(), output.display());
    Ok(())
}

fn first_device() -> Result<Device> {
    let mut devices = Platform::all()?.into_iter().flat_map(|p| p.devices().unwrap_or_default());
    Ok(devices.next().ok_or("there is no OpenCL device")?)
}

/// Uploads the scan, and cuts the cube at [`CROP`] out of it into a 3D image.
fn crop(context: &Context, queue: &Queue, scan: &[i16]) -> Result<Image> {
    const VOXEL: usize = size_of::<i16>();
    let whole = context.buffer(scan)?;
    let cube = context.empty_buffer::<i16>(CL_MEM_READ_WRITE, SIDE.pow(3))?;
    let (row, origin) = (SCAN[0] * VOXEL, [CROP[0] * VOXEL, CROP[1], CROP[2]]);
    let from = Rect { origin, row, slice: row * SCAN[1] };
    queue.copy_rect((&whole, from), (&cube, Rect::default()), [SIDE * VOXEL, SIDE, SIDE])?;

    let (origin, region) = ([0; 3], [SIDE; 3]);
    let desc = image_desc(CL_MEM_OBJECT_IMAGE3D, region);
    let volume = context.image(CL_MEM_READ_ONLY, (CL_R, CL_SIGNED_INT16), &desc)?;
    let (queue, from, to) = (queue.raw(), cube.raw(), volume.raw());
    let (origin, region) = (origin.as_ptr(), region.as_ptr());
    #[expect(unsafe_code, reason = "a call to C")]
    // SAFETY: the handles are alive, and `origin` and `region` point to three sizes each.
    let status = unsafe {
        cl!(clEnqueueCopyBufferToImage(queue, from, to, 0, origin, region, 0, null(), null_mut()))
    };
    check("clEnqueueCopyBufferToImage", status)?;
    Ok(volume)
}

/// Draws the views side by side into a 2D image.
fn project(context: &Context, queue: &Queue, volume: &Image, palette: &[Pixel]) -> Result<Image> {
    let format = (CL_RGBA, CL_UNSIGNED_INT8);
    let colours = context.buffer(palette)?;
    let desc = image_desc(CL_MEM_OBJECT_IMAGE1D_BUFFER, [palette.len(), 1, 1]);
    let palette = context.image(
        CL_MEM_READ_ONLY,
        format,
        &cl_image_desc { buffer: colours.raw(), ..desc },
    )?;
    let desc = image_desc(CL_MEM_OBJECT_IMAGE2D, [SIDE * VIEWS.len(), SIDE, 1]);
    let picture = context.image(CL_MEM_WRITE_ONLY, format, &desc)?;
    let directions = context.buffer(&VIEWS)?;

    let kernel = context.build(include_str!("project.cl"), "")?.kernel("project")?;
    kernel.set_args(&[volume, &palette, &directions, &picture])?;
    queue.launch(&kernel, &[SIDE, SIDE, VIEWS.len()], &[])?;
    Ok(picture)
}

/// From black through the blue of soft tissue and the white of bone to the red of contrast agent.
fn palette() -> Vec<Pixel> {
    let stops = [[0, 0, 0], [20, 50, 100], [235, 230, 215], [255, 60, 40], [255, 220, 60]];
    let entry = |index: usize| {
        let (low, high, part) = (stops[index / 64], stops[index / 64 + 1], index % 64);
        let channel = |c: usize| ((low[c] * (64 - part) + high[c] * part) / 64) as u8;
        [channel(0), channel(1), channel(2), 255]
    };
    (0..256).map(entry).collect()
}

/// What the kernel should give for one pixel, from the scan as it was before the crop.
fn project_on_host(scan: &[i16], palette: &[Pixel], x: usize, y: usize) -> Pixel {
    let ([dx, dy], middle) = (VIEWS[x / SIDE], (SIDE / 2) as f32);
    let across = (x % SIDE) as f32 - middle;
    let (mut densest, mut distance) = (0, 0);
    for step in 0..SIDE {
        let along = step as f32 - middle;
        let at = [middle - dy * across + dx * along, middle + dx * across + dy * along];
        if at.iter().all(|c| (0.0..SIDE as f32).contains(c)) {
            let [i, j, k] =
                [at[0] as usize + CROP[0], at[1] as usize + CROP[1], SIDE - 1 - y + CROP[2]];
            let density = scan[(k * SCAN[1] + j) * SCAN[0] + i];
            if density > densest {
                (densest, distance) = (density, step);
            }
        }
    }
    let [r, g, b, a] = palette[(densest as usize / 16).min(palette.len() - 1)];
    let dim = |channel| (usize::from(channel) * (3 * SIDE - 2 * distance) / (3 * SIDE)) as u8;
    [dim(r), dim(g), dim(b), a]
}

fn save(path: &Path, [width, height, _]: [usize; 3], pixels: &[Pixel]) -> Result<()> {
    let mut encoder = png::Encoder::new(File::create(path)?, width as u32, height as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
