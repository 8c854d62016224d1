//! Queues, events, memory and the cache.

mod callbacks;
mod copies;
mod events;
mod exit;
mod faults;
mod launches;
mod memory;
mod poison;
mod regrouping;
mod sequences;
mod streams;

use vkcl_tests::Case;

/// A case in which any driver takes the paths of a discrete GPU.
fn discrete() -> Case {
    like_a_gpu("unified_memory")
}

/// A case with a GPU's slow paths, and without some capabilities.
fn like_a_gpu(disabled: &str) -> Case {
    let quirks = "slow_wake,slow_semaphores,slow_regions,slow_copies,slow_pipelines";
    without(disabled).env("VKCL_QUIRKS", quirks)
}

/// A case without some capabilities, besides those that the whole run is without.
fn without(disabled: &str) -> Case {
    let inherited = std::env::var("VKCL_DISABLE").unwrap_or_default();
    Case::default().env("VKCL_DISABLE", format!("{inherited},{disabled}"))
}
