//! Shields the application from the compiler's stack use and from its faults.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::Built;

/// Enough for the deepest nesting that the limits allow. Only pages that are touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// Runs `work` on a large stack, on the calling thread. A panic becomes its message.
pub(crate) fn run<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(|| stacker::grow(STACK_BYTES, work))).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
        format!("internal compiler error: {}", text.unwrap_or("no message"))
    })
}

/// As [`run`], with a panic going to the build log.
pub(crate) fn build<T>(work: impl FnOnce() -> Built<T>) -> Built<T> {
    run(work).unwrap_or_else(Built::failure)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_log() {
        let built: Built<()> = build(|| panic!("lost {}", 1));
        assert_eq!(built.log.to_string().trim(), "error: internal compiler error: lost 1");
    }

    #[test]
    fn a_small_thread_gets_a_large_stack() {
        fn descend(depth: u32) -> u32 {
            let frame = std::hint::black_box([1u8; 4096]);
            if depth == 0 { 0 } else { descend(depth - 1) + u32::from(frame[7]) }
        }
        let thread = std::thread::Builder::new().stack_size(64 << 10);
        let depth = thread.spawn(|| run(|| descend(1000))).unwrap().join().unwrap();
        assert_eq!(depth, Ok(1000));
    }
}
