//! Vulkan calls that fail. The application gets an error or the right data, and nothing hangs.

use std::ops::RangeInclusive;

use vkcl_tests::sys::*;
use vkcl_tests::{Case, Context, Error, Platform, Result, Rig};

pub fn assert_expected(error: &Error) {
    let codes = [CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES, CL_BUILD_PROGRAM_FAILURE];
    assert!(codes.contains(&error.code), "{error}");
}

/// Fails each of these calls in turn. Gives how many of them were made, unless the cases were skipped.
pub fn inject(
    case: impl Fn() -> Case,
    site: &str,
    calls: RangeInclusive<u32>,
    body: impl Fn(),
) -> Option<usize> {
    let run = |call| {
        case().env("VKCL_FAULT", format!("{site}:{call}")).env("VKCL_LOG", "warn").run_bare(&body)
    };
    let outputs: Vec<_> = calls.map(run).collect();
    let made = outputs.iter().filter(|output| output.stderr.contains("injecting")).count();
    outputs.iter().all(|output| !output.skipped).then_some(made)
}

/// `work` checks each result that is reported as good. Whichever allocation fails or submission loses
/// the device, it must get one of the errors for that, and then succeed in a new context.
pub fn survives(case: impl Fn() -> Case, work: impl Fn(&Rig) -> Result) {
    let attempt = || {
        let platform = Platform::all().unwrap()[0];
        let device = platform.devices().unwrap()[0];
        let context = Context::new(&[device])?;
        work(&Rig { queue: context.queue(device, 0)?, context, device, platform })
    };
    let body = || {
        if let Err(error) = attempt() {
            // A queue that waits for another hears of the fault at second hand.
            if error.code != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST {
                assert_expected(&error);
            }
            attempt().unwrap();
        }
    };
    let made = [("allocate", 1..=14), ("lose", 1..=6)]
        .map(|(site, calls)| inject(&case, site, calls, body));
    assert!(made.iter().flatten().all(|&count| count > 1), "{made:?}");
}
