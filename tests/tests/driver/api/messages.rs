//! Failed calls say in words which argument broke which rule.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use vkcl_tests::{Case, Context, Rig};

use super::ADD;

const EXPECTED: [&str; 4] = [
    "clCreateBuffer: CL_INVALID_BUFFER_SIZE: size is 0 but must be from 1 to",
    "clSetKernelArg: CL_INVALID_ARG_SIZE: argument 1 of k (int n): arg_size is 8 but must be 4",
    "clEnqueueNDRangeKernel: CL_INVALID_KERNEL_ARGS: argument 0 of k (int* p): it has not been set",
    "clEnqueueWriteBuffer: CL_INVALID_VALUE: 8 bytes at offset 2 do not fit in buffer, which has 4",
];

fn make_mistakes(rig: &Rig) {
    let kernel = rig.kernel(ADD, "");
    rig.context.empty_buffer::<u8>(0, 0).unwrap_err();
    kernel.set_value(1, &0u64).unwrap_err();
    rig.queue.launch(&kernel, &[1], &[]).unwrap_err();
    rig.queue.write(&rig.buffer(&[0]), 2, &[0, 0]).unwrap_err();
}

#[track_caller]
fn assert_tells_all(text: &str) {
    assert_eq!(text.lines().count(), EXPECTED.len(), "{text}");
    for (line, expected) in text.lines().zip(EXPECTED) {
        assert!(line.contains(expected), "{line:?} lacks {expected:?}");
    }
}

#[test]
fn the_log_has_the_reasons() {
    assert_tells_all(&Case::default().env("VKCL_LOG", "error").run(make_mistakes).stderr);
}

#[test]
fn the_callback_of_the_context_has_the_reasons_and_nothing_else_is_printed() {
    extern "C" fn print(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the driver passes a terminated string.
        println!("{}", unsafe { CStr::from_ptr(message) }.to_string_lossy());
    }

    let output = vkcl_tests::run(|&Rig { device, platform, .. }| {
        let raw = created!(clCreateContext(null(), 1, &device.raw(), Some(print), null_mut()));
        // SAFETY: the context is new.
        let context = unsafe { Context::from_raw(raw.unwrap()) };
        make_mistakes(&Rig { queue: context.queue(device, 0).unwrap(), context, device, platform });
    });
    assert_tells_all(&output.stdout);
    assert!(!output.stderr.contains("CL_"), "{}", output.stderr);
}
