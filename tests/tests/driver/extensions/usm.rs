//! `cl_intel_unified_shared_memory`

#![expect(unsafe_code, reason = "the tests call C, and follow shared pointers")]

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::time::Duration;

use vkcl_tests::sys::*;
use vkcl_tests::{Case, Context, Device, Info, Kernel, Rig, check, cl};

const HOST: u32 = CL_MEM_TYPE_HOST_INTEL;
const DEVICE: u32 = CL_MEM_TYPE_DEVICE_INTEL;
const SHARED: u32 = CL_MEM_TYPE_SHARED_INTEL;

const INCREMENT: &str = "kernel void k(global uint *p) { p[get_global_id(0)] += 1; }";

/// Runs `body` where the host maps buffers in place, and where it does not.
fn on_both_kinds_of_memory(body: fn(&Rig)) {
    Case::default().run(body);
    Case::default().env("VKCL_DISABLE", "unified_memory").run(body);
}

/// The kinds of allocation that a device has.
fn kinds(device: Device) -> Vec<u32> {
    let queries = [
        (DEVICE, CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL),
        (HOST, CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL),
        (SHARED, CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL),
    ];
    let offered = queries.into_iter().filter(|it| device.info::<u64>(it.1).unwrap() != 0);
    offered.map(|(kind, _)| kind).collect()
}

fn require_host_memory(rig: &Rig) {
    if kinds(rig.device).len() < 3 {
        vkcl_tests::skip("the device cannot share the host's memory");
    }
}

fn try_allocate(
    rig: &Rig,
    kind: u32,
    properties: &[u64],
    size: usize,
    alignment: u32,
) -> Result<*mut u32, cl_int> {
    let (context, device, mut code) = (rig.context.raw(), rig.device.raw(), 0);
    let (list, status) = (properties.as_ptr(), &raw mut code);
    // SAFETY: the properties end with a zero.
    let start = unsafe {
        match kind {
            HOST => call!(rig, clHostMemAllocINTEL_t(context, list, size, alignment, status)),
            DEVICE => {
                call!(rig, clDeviceMemAllocINTEL_t(context, device, list, size, alignment, status))
            }
            _ => {
                call!(rig, clSharedMemAllocINTEL_t(context, device, list, size, alignment, status))
            }
        }
    };
    assert_eq!(start.is_null(), code != CL_SUCCESS);
    if code == CL_SUCCESS { Ok(start.cast()) } else { Err(code) }
}

fn allocate(rig: &Rig, kind: u32, words: usize) -> *mut u32 {
    let start = try_allocate(rig, kind, &[0], 4 * words, 0).unwrap();
    assert_eq!(start.addr() % 128, 0);
    start
}

fn free(rig: &Rig, pointer: *mut u32) -> cl_int {
    // SAFETY: it waits for the commands that use the allocation.
    unsafe { call!(rig, clMemBlockingFreeINTEL_t(rig.context.raw(), pointer.cast())) }
}

/// Enqueues a copy, which does not block.
fn copy(rig: &Rig, to: *mut u32, from: *const u32, words: usize) -> cl_int {
    let (queue, to, from) = (rig.queue.raw(), to.cast(), from.cast());
    // SAFETY: each test keeps both ranges until its queue has finished.
    unsafe {
        call!(rig, clEnqueueMemcpyINTEL_t(queue, 0, to, from, 4 * words, 0, null(), null_mut()))
    }
}

fn fill(rig: &Rig, to: *mut u32, value: u32, size: usize) -> cl_int {
    let (queue, to, pattern) = (rig.queue.raw(), to.cast(), (&raw const value).cast());
    // SAFETY: the pattern has the size stated.
    unsafe {
        call!(rig, clEnqueueMemFillINTEL_t(queue, to, pattern, 4, size, 0, null(), null_mut()))
    }
}

fn read(rig: &Rig, from: *const u32, words: usize) -> Vec<u32> {
    let mut data = vec![0; words];
    assert_eq!(copy(rig, data.as_mut_ptr(), from, words), 0);
    rig.queue.finish().unwrap();
    data
}

fn increment(rig: &Rig, kernel: &Kernel, pointer: *mut u32, words: usize) {
    rig.set_pointer(kernel, 0, pointer).unwrap();
    rig.queue.launch(kernel, &[words], &[]).unwrap();
}

#[test]
fn copies_fills_and_kernels_follow_one_another_through_every_kind() {
    on_both_kinds_of_memory(|rig| {
        let (kernel, kinds) = (rig.kernel(INCREMENT, ""), kinds(rig.device));
        // Small transfers are staged in the stream, and large ones go around it.
        for words in [64, 300_000] {
            for (&first, &second) in kinds.iter().flat_map(|a| kinds.iter().map(move |b| (a, b))) {
                let [a, b] = [first, second].map(|kind| allocate(rig, kind, words + 3));
                let (start, end) = (a.wrapping_add(3), b.wrapping_add(1));
                let data: Vec<u32> = (0..words as u32).collect();
                assert_eq!(copy(rig, start, data.as_ptr(), words), 0);
                increment(rig, &kernel, start, words);
                assert_eq!(copy(rig, end, start, words), 0);
                assert_eq!(fill(rig, end.wrapping_add(2), 70, 8), 0);
                increment(rig, &kernel, end, words);
                let expected = data.iter().map(|&x| if x / 2 == 1 { 71 } else { x + 2 });
                assert!(read(rig, end, words).into_iter().eq(expected), "{first:x} {second:x}");
                assert_eq!([free(rig, a), free(rig, b)], [0; 2]);
            }
        }
    });
}

#[test]
fn the_host_and_kernels_follow_the_same_pointers_with_no_map() {
    // SYCL passes pointers as parts of a structure.
    const SOURCE: &str = "typedef struct { global uint *global *table; } Captured;
        kernel void k(Captured it) {
            global uint *mine = it.table[get_global_id(0)];
            *mine = *mine * 3 + (uint)(ulong)mine;
        }";
    on_both_kinds_of_memory(|rig| {
        require_host_memory(rig);
        let kernel = rig.kernel(SOURCE, "-cl-std=CL3.0");
        let cells: Vec<_> =
            (0..40).map(|n| allocate(rig, [HOST, SHARED][n % 2], 1 << (n / 2))).collect();
        let table = allocate(rig, SHARED, 2 * cells.len()).cast::<*mut u32>();
        for round in 0..3 {
            // SAFETY: the device uses the allocations only during the launch.
            unsafe {
                table.copy_from(cells.as_ptr(), cells.len());
                (round..).zip(&cells).for_each(|(value, cell)| cell.write(value));
                rig.launch(&kernel, &[cells.len()], &[], &mut [&mut (table.addr() as u64)]);
                for (value, cell) in (round..).zip(&cells) {
                    assert_eq!(cell.read(), (cell.addr() as u32).wrapping_add(3 * value));
                }
            }
        }
        assert!(cells.iter().all(|&cell| free(rig, cell) == 0));
        // The addresses can be had again.
        assert!((0..8).all(|_| free(rig, allocate(rig, HOST, 40 << 20)) == 0));
    });
}

#[test]
fn buffers_are_read_into_and_written_from_every_kind() {
    on_both_kinds_of_memory(|rig| {
        let (kernel, queue) = (rig.kernel(INCREMENT, ""), rig.queue.raw());
        for kind in kinds(rig.device) {
            let (buffer, pointer) = (rig.buffer(&[5u32; 64]), allocate(rig, kind, 64));
            let (mem, raw) = (buffer.raw(), pointer.cast::<c_void>());
            // SAFETY: the allocation has the buffer's size.
            unsafe {
                assert_eq!(
                    cl!(clEnqueueReadBuffer(queue, mem, 0, 0, 256, raw, 0, null(), null_mut())),
                    0
                );
                increment(rig, &kernel, pointer, 64);
                assert_eq!(
                    cl!(clEnqueueWriteBuffer(queue, mem, 0, 0, 256, raw, 0, null(), null_mut())),
                    0
                );
            }
            assert_eq!(rig.read(&buffer), [6; 64]);
        }
    });
}

#[test]
fn a_pointer_outside_its_allocation_is_an_argument_like_any_other() {
    let body = |rig: &Rig| {
        let kernel =
            rig.kernel("kernel void k(global uint *p) { p[get_global_id(0) + 9] += 1; }", "");
        let start = allocate(rig, DEVICE, 4096);
        assert_eq!(fill(rig, start, 4, 4 * 4096), 0);
        (0..3).for_each(|_| increment(rig, &kernel, start.wrapping_sub(9), 4096));
        assert_eq!(read(rig, start, 4096), [7; 4096]);
    };
    vkcl_tests::run(body);
    assert_eq!(vkcl_tests::Case::default().env("VKCL_CHECK", "1").run(body).stderr, "");
}

#[test]
fn allocations_describe_themselves() {
    vkcl_tests::run(|rig| {
        let describe = |pointer: *const u32| {
            let names = [
                CL_MEM_ALLOC_TYPE_INTEL,
                CL_MEM_ALLOC_BASE_PTR_INTEL,
                CL_MEM_ALLOC_SIZE_INTEL,
                CL_MEM_ALLOC_DEVICE_INTEL,
                CL_MEM_ALLOC_FLAGS_INTEL as u32,
            ];
            names.map(|name| {
                let (context, mut value) = (rig.context.raw(), 0usize);
                let (pointer, out) = (pointer.cast(), (&raw mut value).cast());
                // SAFETY: there is room for any answer.
                let code = unsafe {
                    call!(rig, clGetMemAllocInfoINTEL_t(context, pointer, name, 8, out, null_mut()))
                };
                assert_eq!(code, 0);
                value
            })
        };
        let unknown = [CL_MEM_TYPE_UNKNOWN_INTEL as usize, 0, 0, 0, 0];
        for kind in kinds(rig.device) {
            let properties = [CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0];
            let start = try_allocate(rig, kind, &properties, 40, 64).unwrap();
            let device = if kind == HOST { 0 } else { rig.device.raw().addr() };
            assert_eq!(
                describe(start.wrapping_add(9)),
                [kind as usize, start.addr(), 40, device, 1]
            );
            assert_eq!(describe(start.wrapping_add(10)), unknown);
            assert_eq!(free(rig, start), 0);
            assert_eq!(describe(start), unknown);
        }
        assert_eq!([describe(null()), describe(&7)], [unknown; 2]);
    });
}

#[test]
fn bad_pointers_and_sizes_are_refused() {
    vkcl_tests::run(|rig| {
        let largest: usize = rig.device.info(CL_DEVICE_MAX_MEM_ALLOC_SIZE).unwrap();
        for kind in kinds(rig.device) {
            const FLAGS: u64 = CL_MEM_ALLOC_FLAGS_INTEL;
            let refused: [(&[u64], _, _, _); 8] = [
                (&[0], 0, 0, CL_INVALID_BUFFER_SIZE),
                (&[0], largest + 1, 0, CL_INVALID_BUFFER_SIZE),
                (&[0], 4, 3, CL_INVALID_VALUE),
                (&[0], 4, 256, CL_INVALID_VALUE),
                (&[FLAGS + 1, 0, 0], 4, 0, CL_INVALID_PROPERTY),
                (&[FLAGS, 0, FLAGS, 0, 0], 4, 0, CL_INVALID_PROPERTY),
                (&[FLAGS, 6, 0], 4, 0, CL_INVALID_PROPERTY),
                (&[FLAGS, 8, 0], 4, 0, CL_INVALID_PROPERTY),
            ];
            for (properties, size, alignment, code) in refused {
                assert_eq!(try_allocate(rig, kind, properties, size, alignment), Err(code));
            }
            assert_eq!(try_allocate(rig, kind, &[FLAGS, 2, 0], 4, 0).is_ok(), kind == SHARED);

            let (start, mut other) = (allocate(rig, kind, 8), [0; 16]);
            assert_eq!(copy(rig, start.wrapping_add(1), start, 2), CL_MEM_COPY_OVERLAP);
            let codes = [
                copy(rig, start, other.as_ptr(), 9),
                copy(rig, other.as_mut_ptr(), start.wrapping_add(1), 8),
                copy(rig, null_mut(), start, 1),
                fill(rig, start, 0, 6),
                fill(rig, start, 0, 36),
                fill(rig, start.wrapping_byte_add(2), 0, 4),
                fill(rig, other.as_mut_ptr(), 0, 4),
                free(rig, start.wrapping_add(1)),
                free(rig, other.as_mut_ptr()),
            ];
            assert_eq!(codes, [CL_INVALID_VALUE; 9]);
            assert_eq!(
                [start, start, null_mut()].map(|it| free(rig, it)),
                [0, CL_INVALID_VALUE, 0]
            );
        }
        let kernel = rig.kernel("kernel void k(long n, local int *p) {}", "");
        let codes = [0, 1, 2].map(|index| {
            rig.set_pointer::<u32>(&kernel, index, null()).map_or_else(|error| error.code, |()| 0)
        });
        assert_eq!(codes, [CL_INVALID_ARG_VALUE, CL_INVALID_ARG_VALUE, CL_INVALID_ARG_INDEX]);
    });
}

#[test]
fn a_blocking_free_waits_for_the_commands_that_use_the_allocation_and_no_others() {
    vkcl_tests::run(|rig| {
        let (kernel, gate) = (rig.kernel(INCREMENT, ""), rig.context.user_event().unwrap());
        let [used, unused] = [(); 2].map(|()| allocate(rig, DEVICE, 16));
        rig.set_pointer(&kernel, 0, used).unwrap();
        let launch = rig.queue.launch_after(&[&gate], &kernel, &[], &[16], &[]).unwrap();
        assert_eq!(free(rig, unused), 0);
        std::thread::scope(|threads| {
            threads.spawn(|| {
                std::thread::sleep(Duration::from_millis(50));
                gate.set_status(CL_COMPLETE).unwrap();
            });
            assert_eq!(free(rig, used), 0);
            assert_eq!(launch.status(), Ok(CL_COMPLETE));
        });
    });
}

#[test]
fn two_devices_share_host_allocations_and_copy_between_their_own() {
    Case::default().env("VKCL_DEVICE", "0,0").run(|rig| {
        let devices = rig.platform.devices().unwrap();
        let context = Context::new(&devices).unwrap();
        let rigs = [0, 1].map(|index| {
            let (device, platform) = (devices[index], rig.platform);
            let queue = context.queue(device, 0).unwrap();
            // SAFETY: the new reference is given away.
            let context = unsafe {
                assert_eq!(cl!(clRetainContext(context.raw())), 0);
                Context::from_raw(context.raw())
            };
            Rig { queue, context, device, platform }
        });
        let (kernel, [first, second]) = (rigs[0].kernel(INCREMENT, ""), &rigs);
        let [mine, theirs] = [first, second].map(|rig| allocate(rig, DEVICE, 100));
        assert_eq!(fill(first, mine, 1, 400), 0);
        assert_eq!(copy(first, theirs, mine, 100), 0);
        assert_eq!(fill(first, theirs, 0, 4), CL_INVALID_VALUE);
        first.queue.finish().unwrap();
        increment(second, &kernel, theirs, 100);
        assert_eq!(first.queue.launch(&kernel, &[1], &[]).unwrap_err().code, CL_INVALID_OPERATION);
        second.queue.finish().unwrap();
        assert_eq!([read(first, theirs, 100), read(second, mine, 100)], [[2; 100], [1; 100]]);

        for kind in kinds(second.device).into_iter().filter(|&kind| kind != DEVICE) {
            let common = allocate(second, kind, 100);
            assert_eq!(copy(second, common, theirs, 100), 0);
            let sharers = if kinds(second.device).contains(&HOST) { &rigs[..] } else { &rigs[1..] };
            for rig in sharers.iter().rev() {
                increment(rig, &kernel, common, 100);
                rig.queue.finish().unwrap();
            }
            // SAFETY: both devices have finished with it.
            assert_eq!(unsafe { common.add(99).read() }, 2 + sharers.len() as u32);
        }
    });
}

#[test]
fn each_kind_survives_faults() {
    let case = || Case::default().env("VKCL_DISABLE", "unified_memory");
    crate::faults::survives(case, |rig| {
        let kernel = rig.context.build(INCREMENT, "")?.kernel("k")?;
        for kind in kinds(rig.device) {
            let pointer = match try_allocate(rig, kind, &[0], 256, 0) {
                Ok(pointer) => pointer,
                Err(code) => return check("the allocation", code),
            };
            // A copy that is still enqueued after an error needs its memory.
            let found = Box::leak(Box::new([0; 64]));
            check("the fill", fill(rig, pointer, kind, 256))?;
            rig.set_pointer(&kernel, 0, pointer)?;
            rig.queue.launch(&kernel, &[64], &[])?;
            check("the copy", copy(rig, found.as_mut_ptr(), pointer, 64))?;
            rig.queue.finish()?;
            assert_eq!(*found, [kind + 1; 64]);
            check("the release", free(rig, pointer))?;
        }
        Ok(())
    });
}
