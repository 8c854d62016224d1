use std::os::fd::{AsRawFd, IntoRawFd, RawFd};
use std::os::unix::fs::FileExt;
use std::ptr::{null, null_mut};

use vkcl_tests::sys::*;
use vkcl_tests::vulkan::Vulkan;
use vkcl_tests::{Buffer, Image, Info, Mem, Rig, check, cl, create, image_desc, run};

use super::{file_of, foreign_descriptors, is_open, open_descriptors};

const OPAQUE: u32 = CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR;
const DMA_BUF: u32 = CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR;
const INCREMENT: &str = "kernel void k(global uchar *p) { p[get_global_id(0)]++; }";
const SUM: &str = "kernel void k(read_only image2d_t image, global uint *sum) {
    atomic_add(sum, read_imageui(image, (int2)(get_global_id(0), get_global_id(1))).x);
}";

fn import(rig: &Rig, kind: u32, descriptor: RawFd, size: usize) -> Result<Buffer<u8>, cl_int> {
    let (context, list) = (rig.context.raw(), [kind.into(), descriptor as u64, 0]);
    // SAFETY: the list is terminated, and the new reference is ours.
    unsafe {
        let made = create("", |code| {
            cl!(clCreateBufferWithProperties(context, list.as_ptr(), 0, size, null_mut(), code))
        });
        made.map(|handle| Buffer::from_raw(handle, size)).map_err(|error| error.code)
    }
}

fn with_acquired(rig: &Rig, mem: &Mem, work: impl FnOnce()) {
    let (queue, mem) = (rig.queue.raw(), mem.raw());
    // SAFETY: the list has one object.
    unsafe {
        assert_eq!(
            call!(
                rig,
                clEnqueueAcquireExternalMemObjectsKHR_t(queue, 1, &mem, 0, null(), null_mut())
            ),
            0
        );
        work();
        assert_eq!(
            call!(
                rig,
                clEnqueueReleaseExternalMemObjectsKHR_t(queue, 1, &mem, 0, null(), null_mut())
            ),
            0
        );
    }
    rig.queue.finish().unwrap();
}

/// An image of 16 by 8 bytes in a buffer, with rows that no device would give this pitch.
fn image_in(rig: &Rig, buffer: &Mem) -> Image {
    let desc = cl_image_desc {
        buffer: buffer.raw(),
        image_row_pitch: 19,
        ..image_desc(CL_MEM_OBJECT_IMAGE2D, [16, 8, 1])
    };
    rig.context.image(0, (CL_R, CL_UNSIGNED_INT8), &desc).unwrap()
}

fn sum(rig: &Rig, image: &Image) -> u32 {
    let mut sum = vec![0u32];
    rig.run(SUM, &[16, 8], &mut [&mut { image }, &mut sum]);
    sum[0]
}

#[test]
fn a_buffer_is_the_memory_that_vulkan_exported() {
    let share = |rig: &Rig| {
        rig.require(&["cl_khr_external_memory_opaque_fd"]);
        let vulkan = Vulkan::open(rig.device);
        let theirs = vulkan.buffer(1000);
        let descriptor = vulkan.export(theirs.memory);
        let file = file_of(descriptor);
        let copies = || (0..1000).filter(|&other| file_of(other) == file).count();
        let before = copies() - 1;
        assert_eq!(import(rig, OPAQUE, descriptor, 1 << 24).err(), Some(CL_INVALID_PROPERTY));
        let ours = import(rig, OPAQUE, descriptor, 1000).unwrap();
        let image = image_in(rig, &ours);
        for value in [3, 70] {
            theirs.bytes.fill(value);
            with_acquired(rig, &ours, || {
                assert_eq!(sum(rig, &image), 128 * u32::from(value));
                rig.run(INCREMENT, &[1000], &mut [&mut &ours]);
                rig.queue.write(&ours, 999, &[0u8]).unwrap();
                rig.queue.with_mapped(&ours, |bytes| bytes[0] = bytes[1] + 1).unwrap();
            });
            assert_eq!(
                [0, 1, 998, 999].map(|at| theirs.bytes[at]),
                [value + 2, value + 1, value + 1, 0]
            );
        }
        drop((image, ours));
        // Memory is freed when the device has let go of the last command that used it.
        let is_freed = |_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            copies() == before
        };
        assert!((0..1000).any(is_freed));
    };
    run(share);
    vkcl_tests::Case::default().env("VKCL_QUIRKS", "fragile_imports").run(share);
}

#[test]
fn a_descriptor_that_is_no_memory_is_refused_and_left_open() {
    run(|rig| {
        rig.require(&["cl_khr_external_memory_opaque_fd"]);
        let foreign = foreign_descriptors();
        let before = open_descriptors();
        for closed in [-1, 900] {
            assert_eq!(import(rig, OPAQUE, closed, 64).err(), Some(CL_INVALID_VALUE));
        }
        for &descriptor in &foreign[..4] {
            assert_eq!(import(rig, OPAQUE, descriptor, 64).err(), Some(CL_INVALID_PROPERTY));
            assert!(is_open(descriptor));
        }
        assert_eq!(open_descriptors(), before);
        let (queue, own) = (rig.queue.raw(), rig.buffer(&[0]));
        // SAFETY: the list has one object.
        let code = unsafe {
            call!(
                rig,
                clEnqueueAcquireExternalMemObjectsKHR_t(
                    queue,
                    1,
                    &own.raw(),
                    0,
                    null(),
                    null_mut()
                )
            )
        };
        assert_eq!(code, CL_INVALID_MEM_OBJECT);
    });
}

fn import_arm(rig: &Rig, kind: isize, memory: *mut u8, size: usize) -> Buffer<u8> {
    let (context, list) = (rig.context.raw(), [CL_IMPORT_TYPE_ARM, kind, 0]);
    // SAFETY: the list is terminated, the memory outlives the buffer, and the new reference is ours.
    unsafe {
        let made = create("", |code| {
            call!(
                rig,
                clImportMemoryARM_t(
                    context,
                    CL_MEM_READ_WRITE,
                    list.as_ptr(),
                    memory.cast(),
                    size,
                    code
                )
            )
        });
        Buffer::from_raw(made.unwrap(), size)
    }
}

#[test]
fn host_memory_that_is_imported_needs_no_map() {
    run(|rig| {
        rig.require(&["cl_arm_import_memory_host"]);
        let mut memory = memmap2::MmapMut::map_anon(4096).unwrap();
        let buffer = import_arm(rig, CL_IMPORT_TYPE_HOST_ARM, memory.as_mut_ptr(), 4096);
        let image = image_in(rig, &buffer);
        for value in [3, 70] {
            memory.fill(value);
            assert_eq!(sum(rig, &image), 128 * u32::from(value));
        }
        rig.run(INCREMENT, &[4096], &mut [&mut &buffer]);
        assert!(memory.iter().all(|&byte| byte == 71));
    });
}

/// A driver for processors only maps a dma-buf, so a file can stand in for one.
#[test]
fn a_dma_buf_is_a_buffer_or_a_linear_image() {
    run(|rig| {
        rig.require(&["cl_khr_external_memory_dma_buf", "cl_arm_import_memory_dma_buf"]);
        if rig.device.info::<u64>(CL_DEVICE_TYPE) != Ok(CL_DEVICE_TYPE_CPU) {
            vkcl_tests::skip("the device needs a real dma-buf");
        }
        let file = tempfile::tempfile().unwrap();
        let (fill, another) = (
            |value| file.write_all_at(&[value; 4096], 0).unwrap(),
            || file.try_clone().unwrap().into_raw_fd(),
        );
        fill(5);
        let buffer = import(rig, DMA_BUF, another(), 4096).unwrap();
        with_acquired(rig, &buffer, || rig.run(INCREMENT, &[4096], &mut [&mut &buffer]));

        let list = [DMA_BUF.into(), another() as u64, 0];
        let format = cl_image_format {
            image_channel_order: CL_R,
            image_channel_data_type: CL_UNSIGNED_INT8,
        };
        let desc =
            cl_image_desc { image_row_pitch: 100, ..image_desc(CL_MEM_OBJECT_IMAGE2D, [16, 8, 1]) };
        // SAFETY: the list is terminated, and the new reference is ours.
        let image = unsafe {
            let make = |code| {
                cl!(clCreateImageWithProperties(
                    rig.context.raw(),
                    list.as_ptr(),
                    0,
                    &format,
                    &desc,
                    null_mut(),
                    code
                ))
            };
            Image::from_raw(create("", make).unwrap())
        };
        with_acquired(rig, &image, || assert_eq!(sum(rig, &image), 128 * 6));
        file.write_all_at(&[106, 0], 715).unwrap();
        with_acquired(rig, &image, || assert_eq!(sum(rig, &image), 128 * 6 + 100));

        // FFmpeg makes an image of each plane, in a sub-buffer.
        let mut descriptor = file.as_raw_fd();
        let frame = import_arm(rig, CL_IMPORT_TYPE_DMA_BUF_ARM, (&raw mut descriptor).cast(), 4096);
        let plane = image_in(rig, &frame.sub_buffer(0, 1024..2048).unwrap());
        for value in [3, 70] {
            fill(value);
            assert_eq!(sum(rig, &plane), 128 * u32::from(value));
        }
    });
}

#[test]
fn an_import_survives_faults() {
    crate::faults::survives(vkcl_tests::Case::default, |rig| {
        rig.require(&["cl_khr_external_memory_opaque_fd"]);
        let vulkan = Vulkan::open(rig.device);
        let theirs = vulkan.buffer(1000);
        theirs.bytes.fill(3);
        let descriptor = vulkan.export(theirs.memory);
        let ours = match import(rig, OPAQUE, descriptor, 1000) {
            Ok(ours) => ours,
            Err(code) => {
                assert!(is_open(descriptor));
                return check("the import", code);
            }
        };
        let kernel = rig.context.build(INCREMENT, "")?.kernel("k")?;
        kernel.set_args(&[&ours])?;
        let (queue, mem, none) = (rig.queue.raw(), ours.raw(), null_mut());
        // SAFETY: the list has one object.
        unsafe {
            check(
                "acquiring",
                call!(
                    rig,
                    clEnqueueAcquireExternalMemObjectsKHR_t(queue, 1, &mem, 0, null(), none)
                ),
            )?;
            rig.queue.launch(&kernel, &[1000], &[])?;
            assert_eq!(rig.queue.read(&ours)?, [4; 1000]);
            check(
                "releasing",
                call!(
                    rig,
                    clEnqueueReleaseExternalMemObjectsKHR_t(queue, 1, &mem, 0, null(), none)
                ),
            )?;
        }
        rig.queue.finish()?;
        assert_eq!(theirs.bytes[999], 4);
        Ok(())
    });
}
