//! What `clGetImageRequirementsInfoEXT` says agrees with what `clCreateImage` accepts.

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use vkcl_tests::sys::*;
use vkcl_tests::{Info, Result, Rig, check, cl, image_desc};

use super::model::*;

fn require<T: Default>(rig: &Rig, desc: Option<&cl_image_desc>, name: cl_uint) -> Result<T> {
    let (platform, function) = (rig.platform.raw(), c"clGetImageRequirementsInfoEXT");
    let format = cl_image_format { image_channel_order: BYTES.0, image_channel_data_type: BYTES.1 };
    let (desc, mut value) = (desc.map_or(null(), std::ptr::from_ref), T::default());
    // SAFETY: the function has this type, and every pointer is null or to a local of its type.
    let status = unsafe {
        let address = cl!(clGetExtensionFunctionAddressForPlatform(platform, function.as_ptr()));
        let function =
            std::mem::transmute::<*mut c_void, clGetImageRequirementsInfoEXT_fn>(address);
        let (context, size, value) = (rig.context.raw(), size_of::<T>(), (&raw mut value).cast());
        function.unwrap()(
            context,
            null(),
            0,
            &raw const format,
            desc,
            name,
            size,
            value,
            null_mut(),
        )
    };
    check("clGetImageRequirementsInfoEXT", status).map(|()| value)
}

#[test]
fn the_size_is_the_least_that_a_buffer_may_have() {
    vkcl_tests::run(|rig| {
        for kind in KINDS {
            let desc = cl_image_desc { image_row_pitch: 60, ..image_desc(kind.code, kind.size) };
            let size: usize = require(rig, Some(&desc), CL_IMAGE_REQUIREMENTS_SIZE_EXT).unwrap();
            let fits = |size| {
                let buffer = rig.buffer(&vec![0u8; size]);
                rig.context.image(0, BYTES, &cl_image_desc { buffer: buffer.raw(), ..desc }).is_ok()
            };
            assert_eq!([size - 1, size].map(fits), [false, true], "{}", kind.name);
        }
        let refusal = require::<usize>(rig, None, CL_IMAGE_REQUIREMENTS_SIZE_EXT).unwrap_err();
        assert_eq!(refusal.code, CL_INVALID_VALUE);
        assert_eq!(require(rig, None, CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT), Ok(4usize));
    });
}

#[test]
fn the_longest_sides_are_the_devices() {
    vkcl_tests::run(|rig| {
        let limit = |name| rig.device.info::<usize>(name).unwrap() as u32;
        let [plane, volume] =
            [CL_DEVICE_IMAGE2D_MAX_HEIGHT, CL_DEVICE_IMAGE3D_MAX_HEIGHT].map(limit);
        let height = |code| {
            let desc = image_desc(code, [0; 3]);
            require(rig, Some(&desc), CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT).map_err(|e| e.code)
        };
        let want = [Ok(plane), Ok(volume), Ok(plane.min(volume)), Err(CL_INVALID_IMAGE_DESCRIPTOR)];
        assert_eq!([PLANE.code, VOLUME.code, 0, LINES.code].map(height), want);
    });
}
