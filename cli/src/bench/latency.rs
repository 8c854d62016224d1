//! The cost of calls, and the time from source to a first result.

use std::fmt::Write;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use vkcl_client::Info;
use vkcl_client::sys::*;

use super::Benchmark;
use super::rig::{Figure, Rig, Seconds, Unsupported};

pub const CALLS: &[Benchmark] = &[
    ("launch-and-finish", |rig| launches(rig, 1)),
    ("launch-streamed", |rig| launches(rig, 1000)),
    ("launch-replayed", replay),
    ("launch-out-of-order", out_of_order),
    ("small-round-trip", round_trip),
    ("create-buffer", create_buffer),
];
pub const BUILDS: &[Benchmark] = &[
    ("first-result-1", |rig| first_result(rig, 1)),
    ("first-result-16", |rig| first_result(rig, 16)),
];

const INCREMENT: &str = "kernel void k(global uint *p) { p[get_global_id(0)] += 1; }";

/// Launches that each depend on the one before, with a `clFinish` after every `count`.
fn launches(rig: &Rig, count: usize) -> Result<Figure> {
    let counters = rig.output::<u32>(64)?;
    let kernel = rig.kernel(INCREMENT, &[&counters])?;
    let mut total = 0;
    let time = rig.time(|| {
        total += count as u32;
        (0..count).try_for_each(|_| rig.queue.launch(&kernel, &[64], &[]))?;
        rig.queue.finish()
    })?;
    rig.check(&counters, |_| total)?;
    Ok(time.microseconds_each(count))
}

/// The same launches as `launch-streamed`, from a command-buffer. A platform that has none enqueues
/// them, as its applications must.
fn replay(rig: &Rig) -> Result<Figure> {
    const COUNT: usize = 1000;
    if !rig.device.has_command_buffers() {
        return launches(rig, COUNT);
    }
    let counters = rig.output::<u32>(64)?;
    let kernel = rig.kernel(INCREMENT, &[&counters])?;
    let commands = rig.queue.command_buffer()?;
    (0..COUNT).try_for_each(|_| commands.launch(&kernel, &[64], &[]))?;
    commands.finalize()?;
    let mut total = 0;
    let time = rig.time(|| {
        total += COUNT as u32;
        commands.enqueue()?.wait()
    })?;
    rig.check(&counters, |_| total)?;
    Ok(time.microseconds_each(COUNT))
}

/// Four independent launches of one slow work-group each, on an out-of-order queue. If they overlap,
/// they take as long as one.
fn out_of_order(rig: &Rig) -> Result<Figure> {
    const SOURCE: &str = "kernel void k(global uint *p, uint steps) {
        uint x = get_global_id(0);
        for (uint i = 0; i < steps; i++) x = x * x + i;
        p[get_global_id(0)] = x;
    }";
    const FLAG: u64 = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let offered = rig.device.info::<u64>(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES)?;
    ensure!(offered & FLAG != 0, Unsupported("out-of-order queues"));
    let queue = rig.context.queue(rig.device, FLAG)?;
    let steps = rig.pick([1000, 20_000, 200_000]) as u32;
    let outputs: Vec<_> = (0..4).map(|_| rig.output::<u32>(32)).collect::<Result<_>>()?;
    let kernels = outputs.iter().map(|output| rig.kernel(SOURCE, &[output, &steps]));
    let kernels: Vec<_> = kernels.collect::<Result<_>>()?;
    rig.queue.finish()?;
    let time = rig.time(|| {
        kernels.iter().try_for_each(|kernel| queue.launch(kernel, &[32], &[32]))?;
        queue.finish()
    })?;
    let last = |id| (0..steps).fold(id, |x: u32, i| x.wrapping_mul(x).wrapping_add(i));
    let expected: Vec<_> = (0..32).map(last).collect();
    outputs.iter().try_for_each(|output| rig.check(output, |id| expected[id]))?;
    Ok(time.microseconds_each(1))
}

/// A blocking write, a launch and a blocking read, of 256 bytes.
fn round_trip(rig: &Rig) -> Result<Figure> {
    let buffer = rig.output::<u32>(64)?;
    let kernel = rig.kernel(INCREMENT, &[&buffer])?;
    let (mut counters, mut total) = ([0u32; 64], 0);
    let time = rig.time(|| {
        total += 1;
        rig.queue.write(&buffer, 0, &counters)?;
        rig.queue.launch(&kernel, &[64], &[])?;
        rig.queue.read_into(&buffer, 0, &mut counters)
    })?;
    ensure!(counters == [total; 64], "the counters are {counters:?} but should all be {total}");
    Ok(time.microseconds_each(1))
}

/// Creates and releases a buffer of 4 KiB.
fn create_buffer(rig: &Rig) -> Result<Figure> {
    let create = |_| rig.context.empty_buffer::<u32>(CL_MEM_READ_WRITE, 1024).map(drop);
    Ok(rig.time(|| (0..100).try_for_each(create))?.microseconds_each(100))
}

/// Builds a program of `count` kernels, runs each, and reads the result. Each program has a new
/// constant in its code, so that no cache can help.
fn first_result(rig: &Rig, count: u32) -> Result<Figure> {
    let time = rig.median(|| {
        let salt = SystemTime::UNIX_EPOCH.elapsed()?.as_micros() as u32;
        let mut source = String::new();
        for number in 0..count {
            let factor = 2 * number + 3;
            writeln!(source, "kernel void k{number}(global uint *p) {{")?;
            writeln!(
                source,
                "    p[get_global_id(0)] = p[get_global_id(0)] * {factor} + {salt}u;\n}}"
            )?;
        }
        let buffer = rig.output::<u32>(64)?;
        rig.queue.finish()?;
        let time = Seconds::of(|| {
            let program = rig.context.build(&source, "")?;
            for number in 0..count {
                let kernel = program.kernel(&format!("k{number}"))?;
                kernel.set_args(&[&buffer])?;
                rig.queue.launch(&kernel, &[64], &[])?;
            }
            Ok(rig.queue.read_into(&buffer, 0, &mut [0u32; 64])?)
        })?;
        let expected =
            (0..count).fold(0u32, |x, number| x.wrapping_mul(2 * number + 3).wrapping_add(salt));
        rig.check(&buffer, |_| expected).map(|()| time)
    })?;
    Ok(time.milliseconds())
}
