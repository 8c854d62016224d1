//! The end of the process.

#![expect(unsafe_code, reason = "the tests call C")]

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use vkcl_tests::sys::{CL_PROFILING_COMMAND_END, CL_QUEUE_PROFILING_ENABLE};
use vkcl_tests::{Case, Rig, exit};

use super::discrete;

#[test]
fn the_process_exits_with_work_running_compiling_and_blocked() {
    let leave = |rig: &Rig| {
        let source = "kernel void k(global float *p) { p[get_global_id(0)] = tan(p[0]); }";
        let (kernel, buffer) = (rig.kernel(source, ""), rig.buffer(&[1f32; 4096]));
        kernel.set_args(&[&buffer]).unwrap();
        rig.queue.launch(&kernel, &[4096], &[]).unwrap();
        rig.queue.marker(&[&rig.context.user_event().unwrap()]).unwrap();
        rig.queue.launch(&kernel, &[4096], &[]).unwrap();
        println!("leaving");
        exit(0);
    };
    let outputs = [vkcl_tests::run(leave), discrete().run(leave)];
    assert!(outputs.iter().all(|output| output.stdout == "leaving\n"));
}

static LAUNCHES: AtomicU32 = AtomicU32::new(0);
static STOP: AtomicBool = AtomicBool::new(false);

/// Builds and runs one new kernel after another, in a context of its own.
fn keep_building() {
    let rig = Rig::open();
    while !STOP.load(SeqCst) {
        let number = LAUNCHES.load(SeqCst);
        let source = format!("kernel void k(global float *x) {{ x[0] = exp(x[1] + {number}); }}");
        rig.run(source, &[1], &mut [&mut vec![0f32; 2]]);
        LAUNCHES.fetch_add(1, SeqCst);
    }
}

fn wait_until(is_done: impl Fn() -> bool) {
    while !is_done() {
        thread::sleep(Duration::from_millis(1));
    }
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> i32;
}

#[test]
fn other_threads_are_held_while_the_driver_is_torn_down() {
    /// It was registered before the driver was loaded, and so runs after the driver's destructors.
    extern "C" fn last() {
        thread::sleep(Duration::from_millis(50));
        let before = LAUNCHES.load(SeqCst);
        // A driver may take this long over its destructors.
        thread::sleep(Duration::from_millis(2500));
        assert!(LAUNCHES.load(SeqCst) <= before + 1);
    }
    for (delay, case) in [(0, Case::default()), (7, Case::default()), (3, discrete())] {
        case.run_bare(|| {
            atexit(last);
            let _rig = Rig::open();
            thread::spawn(keep_building);
            wait_until(|| LAUNCHES.load(SeqCst) >= 2);
            thread::sleep(Duration::from_millis(delay));
            exit(0);
        });
    }
}

#[test]
fn an_exit_handler_may_wait_for_a_thread_that_has_work_to_do() {
    extern "C" fn join() {
        STOP.store(true, SeqCst);
        wait_until(|| LAUNCHES.load(SeqCst) == 1);
        println!("joined");
    }
    let output = vkcl_tests::run(|_| {
        let (sender, is_open) = std::sync::mpsc::channel();
        thread::spawn(move || {
            let rig = Rig::open();
            let buffer = rig.buffer(&[7u32]);
            sender.send(()).unwrap();
            wait_until(|| STOP.load(SeqCst));
            assert_eq!(rig.read(&buffer), [7]);
            LAUNCHES.store(1, SeqCst);
            thread::park();
        });
        is_open.recv().unwrap();
        atexit(join);
        exit(0);
    });
    assert_eq!(output.stdout, "joined\n");
}

#[test]
fn a_program_runs_and_ends_under_valgrind() {
    Case::default().under(&["valgrind", "--tool=none", "--quiet"]).run(|rig| {
        let queue = rig.context.queue(rig.device, CL_QUEUE_PROFILING_ENABLE).unwrap();
        let marker = queue.marker(&[]).unwrap();
        marker.wait().unwrap();
        assert!(marker.time(CL_PROFILING_COMMAND_END).unwrap() > 0);
    });
}
