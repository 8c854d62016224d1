//! Failures on request (`VKCL_FAULT`), to test what follows them.

use std::sync::atomic::{AtomicU32, Ordering};

use ash::vk;
pub(crate) use vkcl_settings::FaultSite;

/// Counts a call, and fails if it is one that was chosen.
pub(crate) fn inject(site: FaultSite) -> Result<(), vk::Result> {
    static CALLS: AtomicU32 = AtomicU32::new(1);
    let Some(fault) = vkcl_settings::get().fault.filter(|fault| fault.site == site) else {
        return Ok(());
    };
    let call = CALLS.fetch_add(1, Ordering::Relaxed);
    if call != fault.call && !(fault.repeats && call.is_multiple_of(fault.call)) {
        return Ok(());
    }
    vkcl_settings::log!(Warn, "injecting {fault:?}");
    Err(match site {
        FaultSite::Panic => panic!("VKCL_FAULT asked for this"),
        FaultSite::Allocate | FaultSite::Submit => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
        FaultSite::Lose => vk::Result::ERROR_DEVICE_LOST,
    })
}
