//! Buffers, images and queues when Vulkan calls fail.

use std::ops::RangeInclusive;

use vkcl_tests::sys::*;
use vkcl_tests::{Buffer, Context, Info, Platform, Queue, Result, image_desc};

use super::discrete;
use crate::faults::{self, assert_expected, survives};

const WORDS: usize = 200_000;

/// Uses every kind of memory, and checks each result that is reported as good.
fn work(context: &Context, queue: &Queue, kept: &Buffer<u32>) -> Result {
    let sum = context.buffer(&vec![1u32; WORDS])?;
    let source = "constant uint scale[] = {2, 3};
        kernel void k(global uint *sum, global const uint *kept) {
            sum[get_global_id(0)] += kept[get_global_id(0)] * scale[kept[0] & 1];
        }";
    let kernel = context.build(source, "")?.kernel("k")?;
    kernel.set_args(&[&sum, kept])?;
    queue.launch(&kernel, &[64], &[])?;
    queue.fill(&sum, [8u32, 9], 256, 8)?;
    let found = queue.read(&sum)?;
    assert!(found == [vec![16; 64], vec![8, 9], vec![1; WORDS - 66]].concat());
    let desc = image_desc(CL_MEM_OBJECT_IMAGE2D, [8, 8, 1]);
    let (image, mut pixels) = (context.image(0, (CL_R, CL_UNSIGNED_INT32), &desc)?, [0u32; 64]);
    queue.write_image(&image, [0; 3], [8, 8, 1], &found[..64])?;
    queue.read_image(&image, [0; 3], [8, 8, 1], &mut pixels)?;
    assert_eq!(pixels, [16; 64]);
    queue.finish()
}

fn survive(is_fatal: bool) {
    let device = Platform::all().unwrap()[0].devices().unwrap()[0];
    let open = || Context::new(&[device]).inspect_err(assert_expected);
    let context = open().or_else(|_| open()).unwrap();
    let queue = context.queue(device, 0).unwrap();
    let create = || context.buffer(&[5u32; 64]).inspect_err(assert_expected);
    let kept = create().or_else(|_| create());
    let first = kept.as_ref().map_err(Clone::clone).and_then(|kept| work(&context, &queue, kept));
    if is_fatal {
        assert_expected(&first.unwrap_err());
        assert_eq!(queue.finish().unwrap_err().code, CL_OUT_OF_RESOURCES);
        assert_eq!(device.info::<cl_bool>(CL_DEVICE_AVAILABLE).unwrap(), CL_FALSE);
        let fresh = Context::new(&[device]).unwrap();
        assert_eq!(device.info::<cl_bool>(CL_DEVICE_AVAILABLE).unwrap(), CL_TRUE);
        work(&fresh, &fresh.queue(device, 0).unwrap(), &fresh.buffer(&[5; 64]).unwrap()).unwrap();
        assert_expected(&context.buffer(&[5u32; 64]).and_then(|it| queue.read(&it)).unwrap_err());
    } else if first.inspect_err(assert_expected).is_err() {
        let _ = queue.finish().inspect_err(assert_expected);
        work(&context, &queue, &kept.unwrap()).unwrap();
    }
}

fn inject(site: &str, calls: RangeInclusive<u32>) -> usize {
    faults::inject(discrete, site, calls, || survive(site == "lose")).unwrap()
}

#[test]
fn each_allocation_fails_in_turn() {
    // How many there are depends on the driver. Buffers, staging, an image and a pipeline need one each.
    assert!(inject("allocate", 1..=16) >= 4);
}

#[test]
fn a_submission_that_finds_no_memory_is_tried_again() {
    assert_eq!(inject("submit", 2..=3), 2);
}

#[test]
fn a_lost_device_fails_every_call_that_waits_and_a_new_context_works() {
    assert_eq!(inject("lose", 1..=6), 6);
}

#[test]
#[cfg(target_os = "linux")]
fn each_lost_device_is_destroyed() {
    use vkcl_tests::{process::threads, recovery::use_until_lost};
    discrete().env("VKCL_STREAMS", "6").env("VKCL_FAULT", "lose:*/23").run_bare(|| {
        let platform = Platform::all().unwrap()[0];
        let lose = || use_until_lost(platform, platform.devices().unwrap()[0]);
        let (mut rounds, before) = (lose(), threads());
        for _ in 0..40 {
            rounds += lose();
        }
        assert!(rounds > 40, "{rounds}");
        // Each device has four of vkcl's, and the last few may not have been closed yet.
        assert!(threads() < before + 40, "{before} threads became {}", threads());
    });
}

#[test]
fn queues_that_wait_for_one_another_survive() {
    survives(
        || discrete().env("VKCL_STREAMS", "6"),
        |rig| {
            let source = "kernel void k(global uint *p) { p[get_global_id(0)] *= 3; }";
            let kernel = rig.context.build(source, "")?.kernel("k")?;
            let other = rig.context.queue(rig.device, 0)?;
            let numbers = rig.context.buffer(&vec![1u32; WORDS])?;
            kernel.set_args(&[&numbers])?;
            let mut last = rig.queue.marker(&[])?;
            for queue in [&other, &rig.queue, &other, &rig.queue] {
                last = queue.launch_after(&[&last], &kernel, &[], &[WORDS], &[])?;
            }
            other.barrier(&[&last])?;
            assert!(other.read(&numbers)? == [81; WORDS]);
            Ok(())
        },
    );
}
