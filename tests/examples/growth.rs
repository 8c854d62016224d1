//! Measures how memory and time grow with use, and what an idle process costs.

use std::thread::sleep;
use std::time::Duration;

use cpu_time::ProcessTime;
use vkcl_tests::process::resident_kib;
use vkcl_tests::sys::{CL_COMPLETE, CL_MEM_READ_WRITE};
use vkcl_tests::{Platform, Rig};

const SOURCE: &str = "kernel void k(global uint *p) { ++*p; }";

fn cost(work: impl FnOnce()) -> Duration {
    let before = ProcessTime::now();
    work();
    before.elapsed()
}

/// Repeats some work in ten parts, and prints the process's size after the first and the last.
fn flatness(what: &str, count: u32, once: impl Fn(u32), rig: &Rig) {
    let sizes = [(); 10].map(|()| {
        (0..count / 10).for_each(&once);
        rig.queue.finish().unwrap();
        resident_kib()
    });
    println!("{count} {what}: {} KiB after a tenth, {} KiB after all", sizes[0], sizes[9]);
}

fn scaling(what: &str, count: usize, work: impl Fn(usize)) {
    let [few, many] = [count, 10 * count].map(|count| cost(|| work(count)));
    println!("{count} {what}: {few:.1?}; ten times as many: {:.1}x", many.div_duration_f64(few));
}

fn main() {
    Platform::all().unwrap()[0].devices().unwrap();
    let before = resident_kib();
    let rig = Rig::open();
    println!("a context, with the Vulkan driver's device: {} KiB", resident_kib() - before);

    let (program, counter) = (rig.build(SOURCE, ""), rig.buffer(&[0u32]));
    let kernel = program.kernel("k").unwrap();
    kernel.set_args(&[&counter]).unwrap();
    flatness("launches", 1_000_000, |_| rig.queue.launch(&kernel, &[1], &[]).unwrap(), &rig);
    assert_eq!(rig.read(&counter), [1_000_000]);
    let buffer = |size| rig.context.empty_buffer::<u8>(CL_MEM_READ_WRITE, size).unwrap();
    flatness("released buffers", 100_000, |index| drop(buffer(1 + index as usize)), &rig);

    scaling("live buffers", 20_000, |count| drop(Vec::from_iter((0..count).map(|_| buffer(256)))));
    scaling("live kernels", 20_000, |count| {
        drop(Vec::from_iter((0..count).map(|_| program.kernel("k").unwrap())));
    });
    scaling("waiting events", 20_000, |count| {
        let gate = rig.context.user_event().unwrap();
        let events = Vec::from_iter((0..count).map(|_| rig.queue.marker(&[&gate]).unwrap()));
        gate.set_status(CL_COMPLETE).unwrap();
        events.iter().for_each(|event| event.wait().unwrap());
    });

    sleep(Duration::from_millis(200));
    println!("idle for 2 s: {:.1?} of processor time", cost(|| sleep(Duration::from_secs(2))));
}
