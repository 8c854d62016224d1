//! A context that is used until its device is lost, and then released. Many in turn show a leak.

#![expect(unsafe_code, reason = "unified shared memory has only a C interface")]

use std::ptr::null;

use vkcl_client::sys::*;
use vkcl_client::{Context, Device, Platform, Result, create};

use crate::{Rig, call};

const SOURCE: &str = "kernel void k(global uint *to, global uint *by_way_of) {
    size_t i = get_global_id(0);
    by_way_of[i] = to[i] * 3;
    to[i] = by_way_of[i] + 1;
}";
/// Enough for a transfer in chunks.
const WORDS: usize = 200_000;

/// Passes words between two queues and through unified shared memory, until `VKCL_FAULT` loses the
/// device. Gives the number of rounds, and panics if one is reported as good and is wrong.
pub fn use_until_lost(platform: Platform, device: Device) -> u32 {
    let mut rounds = 0;
    let code = run(platform, device, &mut rounds).expect_err("only an error ends it").code;
    let expected = [
        CL_OUT_OF_RESOURCES,
        CL_MEM_OBJECT_ALLOCATION_FAILURE,
        CL_BUILD_PROGRAM_FAILURE,
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
    ];
    assert!(expected.contains(&code), "the loss gave {code}");
    rounds
}

fn run(platform: Platform, device: Device, rounds: &mut u32) -> Result {
    let context = Context::new(&[device])?;
    let (queue, other) = (context.queue(device, 0)?, context.queue(device, 0)?);
    let rig = Rig { queue, context, device, platform };
    let (kernel, context) = (rig.context.build(SOURCE, "")?.kernel("k")?, rig.context.raw());
    // SAFETY: the properties may be null.
    let pointer = create("the allocation", |code| unsafe {
        call!(rig, clDeviceMemAllocINTEL_t(context, device.raw(), null(), 4 * WORDS, 0, code))
    })?;
    rig.set_pointer(&kernel, 1, pointer).unwrap();
    let mut round = || {
        let words = rig.context.buffer(&vec![*rounds; WORDS])?;
        kernel.set_value(0, &words.raw().addr())?;
        let first = rig.queue.launch_after(&[], &kernel, &[], &[WORDS], &[])?;
        let _second = other.launch_after(&[&first], &kernel, &[], &[WORDS], &[])?;
        assert!(other.read(&words)? == [*rounds * 9 + 4; WORDS], "round {rounds} went wrong");
        *rounds += 1;
        Ok(())
    };
    let outcome = std::iter::repeat_with(&mut round).collect();
    // SAFETY: it waits for what may still use the memory.
    assert_eq!(unsafe { call!(rig, clMemBlockingFreeINTEL_t(context, pointer)) }, CL_SUCCESS);
    outcome
}
