//! The host memory in which a buffer or an image appears when it is mapped.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::{Error, Result};

/// Enough for any OpenCL type.
const ALIGNMENT: usize = 128;

pub(crate) struct Mirror {
    /// Null until the first map, if the memory is ours.
    address: AtomicPtr<u8>,
    /// How to allocate and free the memory, if it is ours.
    owned: Option<Layout>,
}

impl Mirror {
    /// The application's memory.
    pub(crate) fn borrowed(address: u64) -> Self {
        Self {
            address: ptr::with_exposed_provenance_mut::<u8>(address as usize).into(),
            owned: None,
        }
    }

    /// Memory that is allocated when it is first wanted.
    pub(crate) fn owned(size: u64) -> Result<Self> {
        let layout = Layout::from_size_align(size.max(1) as usize, ALIGNMENT);
        let owned = Some(layout.map_err(|_| Error::OutOfHostMemory)?);
        Ok(Self { address: AtomicPtr::default(), owned })
    }

    pub(crate) fn address(&self) -> Result<*mut u8> {
        let current = self.address.load(Ordering::Acquire);
        let Some(layout) = self.owned.filter(|_| current.is_null()) else { return Ok(current) };
        // SAFETY: the size is not zero.
        let fresh = unsafe { alloc(layout) };
        if fresh.is_null() {
            return Err(Error::OutOfHostMemory);
        }
        match self.address.compare_exchange(current, fresh, Ordering::AcqRel, Ordering::Acquire) {
            Ok(_) => Ok(fresh),
            Err(first) => {
                // SAFETY: another thread's memory was chosen, so nothing has seen this.
                unsafe { dealloc(fresh, layout) };
                Ok(first)
            }
        }
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        let address = *self.address.get_mut();
        if let Some(layout) = self.owned.filter(|_| !address.is_null()) {
            // SAFETY: `address` allocated it with this layout, and no command is left to use it.
            unsafe { dealloc(address, layout) }
        }
    }
}
