//! The image calls that the client does not wrap.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::{null, null_mut};

use vkcl_tests::sys::*;
use vkcl_tests::{Kernel, Mem, Result, Rig, check, cl, create};

use super::model::{Format, Triple};

/// Builds each source once, so that formats share a shader wherever the driver lets them.
pub fn kernel(rig: &Rig, source: String) -> &'static Kernel {
    thread_local!(static BUILT: RefCell<HashMap<String, &'static Kernel>> = RefCell::default());
    let build = |source: &String| &*Box::leak(Box::new(rig.kernel(source, "-cl-std=CL3.0")));
    BUILT.with_borrow_mut(|built| *built.entry(source).or_insert_with_key(build))
}

/// Makes a `clEnqueue*` call with no wait list and no event.
macro_rules! enqueue {
    ($rig:expr, $name:ident($($argument:expr),*)) => {
        // SAFETY: every pointer is to three sizes or to a colour, and is read during the call.
        check(stringify!($name), unsafe { cl!($name($rig.queue.raw(), $($argument,)* 0, null(), null_mut())) })
    };
}

pub fn copy(rig: &Rig, from: (&Mem, Triple), to: (&Mem, Triple), region: Triple) -> Result {
    let (source, target) = (from.0.raw(), to.0.raw());
    enqueue!(
        rig,
        clEnqueueCopyImage(source, target, from.1.as_ptr(), to.1.as_ptr(), region.as_ptr())
    )
}

pub fn to_buffer(rig: &Rig, from: (&Mem, Triple), to: (&Mem, usize), region: Triple) -> Result {
    let (source, target) = (from.0.raw(), to.0.raw());
    enqueue!(
        rig,
        clEnqueueCopyImageToBuffer(source, target, from.1.as_ptr(), region.as_ptr(), to.1)
    )
}

pub fn from_buffer(rig: &Rig, from: (&Mem, usize), to: (&Mem, Triple), region: Triple) -> Result {
    let (source, target) = (from.0.raw(), to.0.raw());
    enqueue!(
        rig,
        clEnqueueCopyBufferToImage(source, target, from.1, to.1.as_ptr(), region.as_ptr())
    )
}

pub fn fill(rig: &Rig, image: &Mem, colour: [u32; 4], origin: Triple, region: Triple) -> Result {
    let colour = colour.as_ptr().cast();
    enqueue!(rig, clEnqueueFillImage(image.raw(), colour, origin.as_ptr(), region.as_ptr()))
}

pub fn unmap(rig: &Rig, image: &Mem, address: *mut u8) -> Result {
    enqueue!(rig, clEnqueueUnmapMemObject(image.raw(), address.cast()))
}

/// Maps a region, blocking. Gives its address, row pitch and slice pitch.
pub fn map(
    rig: &Rig,
    image: *mut c_void,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
) -> Result<(*mut u8, usize, usize)> {
    let (mut row, mut slice) = (1, 1);
    let (queue, origin, region) = (rig.queue.raw(), origin.as_ptr(), region.as_ptr());
    let (row_out, slice_out) = (&raw mut row, &raw mut slice);
    // SAFETY: every pointer is to a local of the right type.
    let address = create("clEnqueueMapImage", |code| unsafe {
        cl!(clEnqueueMapImage(
            queue,
            image,
            CL_TRUE,
            flags,
            origin,
            region,
            row_out,
            slice_out,
            0,
            null(),
            null_mut(),
            code
        ))
    })?;
    Ok((address.cast(), row, slice))
}

/// Makes an image with a host pointer, and never releases it.
pub fn create_with_host(
    rig: &Rig,
    flags: cl_mem_flags,
    (image_channel_order, image_channel_data_type): Format,
    desc: &cl_image_desc,
    host: &'static mut [u8],
) -> Result<cl_mem> {
    let format = cl_image_format { image_channel_order, image_channel_data_type };
    // SAFETY: the host memory lives for ever, and the tests give enough of it.
    create("clCreateImage", |code| unsafe {
        cl!(clCreateImage(
            rig.context.raw(),
            flags,
            &raw const format,
            desc,
            host.as_mut_ptr().cast(),
            code
        ))
    })
}
