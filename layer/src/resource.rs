//! What buffers and images have in common: hazard tracking, and residency on several devices.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use crate::mirror::Mirror;
use crate::{Command, Direction, Gpu, Result};

/// Whether a command changes what it uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// It writes, and may read as well.
    Write,
}

/// Names a piece of memory, so that commands that conflict over it get a barrier between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Hazard(u64);

impl Hazard {
    /// A name that nothing else has.
    pub(crate) fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// The devices that hold a resource's current contents. None does until it is first written.
#[derive(Default)]
pub(crate) struct Residency(Mutex<Vec<&'static Gpu>>);

/// Memory that follows its commands from device to device.
pub(crate) trait Resource: Send + Sync {
    /// A field for the layer to keep.
    fn residency(&self) -> &Residency;

    /// Makes sure that it has memory on `gpu`. Called whenever a command that uses it is enqueued.
    fn allocate(&self, gpu: &'static Gpu) -> Result<()>;

    /// The size of its contents with no gaps.
    fn packed_size(&self) -> u64;

    /// A transfer of all its contents to or from `host`.
    ///
    /// # Safety
    /// `host` must be valid for [`Resource::packed_size`] bytes until the command has completed.
    unsafe fn transfer_all(self: Arc<Self>, direction: Direction, host: *mut u8) -> Command;
}

impl Residency {
    /// A device to fetch the contents from, if `gpu` lacks them.
    pub(crate) fn source(&self, gpu: &Gpu) -> Option<&'static Gpu> {
        let holders = self.0.lock();
        holders.first().copied().filter(|_| !holders.contains(&gpu))
    }
}

/// Brings a resource's contents to a device, through host memory, for a command that is starting.
pub(crate) fn fetch(resource: &Arc<dyn Resource>, gpu: &'static Gpu, access: Access) -> Result<()> {
    let source = resource.residency().source(gpu);
    if let Some(source) = source {
        let host = Mirror::ordinary(resource.packed_size());
        for (side, direction) in [(source, Direction::ToHost), (gpu, Direction::ToDevice)] {
            side.finish();
            side.check()?;
            // SAFETY: the memory has the size, and the transfer has finished with it on return.
            unsafe { resource.clone().transfer_all(direction, host.address()?) }.run_alone(side)?;
        }
    }
    let mut holders = resource.residency().0.lock();
    if access == Access::Write {
        holders.clear();
    }
    if access == Access::Write || source.is_some() {
        holders.push(gpu);
    }
    Ok(())
}
