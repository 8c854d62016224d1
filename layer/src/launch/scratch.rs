//! Global memory that stands in for large private arrays.
//!
//! A device has one piece, which its launches take turns with. It is replaced when a launch needs
//! more, and freed with the last program that used it.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::memory::{Allocation, Heap, size_class};
use crate::program::Loaded;
use crate::{Device, Error, Result};

/// How much a launch may have for each compute unit, before it is cut into more dispatches.
const BYTES_PER_UNIT: u64 = 16 << 20;

#[derive(Default)]
pub(crate) struct Scratch(Mutex<Weak<ScratchMemory>>);

pub(crate) struct ScratchMemory {
    pub memory: Allocation,
    size: u64,
}

/// The most that a dispatch of several work-groups may have.
pub(super) fn budget(device: &Device) -> u64 {
    let properties = device.properties();
    (u64::from(properties.compute_units) * BYTES_PER_UNIT).min(properties.max_allocation / 8)
}

pub(super) fn acquire(program: &Loaded, needed: u64) -> Result<Arc<ScratchMemory>> {
    let gpu = program.gpu;
    let current = gpu.scratch.0.lock().upgrade().filter(|current| current.size >= needed);
    let scratch = match current {
        Some(current) => current,
        None if needed > gpu.device.properties().max_allocation => {
            let reason = format!("a work-group needs {needed} bytes of private memory");
            return Err(Error::OutOfResources(reason));
        }
        None => {
            let size = size_class(needed).min(gpu.device.properties().max_allocation);
            let memory = gpu.making_room(|| gpu.allocate(Heap::Device, size))?;
            let scratch = Arc::new(ScratchMemory { memory, size });
            *gpu.scratch.0.lock() = Arc::downgrade(&scratch);
            scratch
        }
    };
    *program.scratch.lock() = Some(scratch.clone());
    Ok(scratch)
}
