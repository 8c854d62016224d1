//! `cl_ext_buffer_device_address`: buffers whose device addresses the application knows.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use vkcl_layer as layer;

use super::Mem;
use crate::abi::{Object, Ref, Result, ensure};
use crate::context::Context;
use crate::device::Device;

impl Context {
    pub fn check_device_addresses(&self) -> Result {
        let extension = "cl_ext_buffer_device_address";
        ensure!(
            self.has(extension),
            CL_INVALID_OPERATION,
            "no device in the context has {extension}"
        );
        Ok(())
    }
}

/// The index of a device, and an address on it.
type Key = (usize, u64);

/// Those of a context.
#[derive(Default)]
pub struct Addresses(Mutex<BTreeMap<Key, Weak<Object<Mem>>>>);

fn keys(mem: &Mem) -> impl Iterator<Item = Key> {
    mem.context.devices.iter().map(|device| device.layer.index()).zip(mem.addresses.iter().copied())
}

impl Addresses {
    pub(super) fn remember(&self, mem: &Ref<Mem>) {
        keys(mem).for_each(|key| drop(self.0.lock().insert(key, Arc::downgrade(mem))));
    }

    pub(super) fn forget(&self, mem: &Mem) {
        keys(mem).for_each(|key| drop(self.0.lock().remove(&key)));
    }

    /// The part of a buffer from an address to its end.
    pub fn find(&self, device: &Device, address: u64) -> Option<layer::Buffer> {
        let index = device.layer.index();
        let (start, mem) = {
            let buffers = self.0.lock();
            let (&(_, start), mem) = buffers.range((index, 0)..=(index, address)).next_back()?;
            (start, mem.upgrade()?)
        };
        let (buffer, offset) = (mem.buffer("the buffer").ok()?, address - start);
        (offset < buffer.size()).then(|| buffer.pointer(offset))
    }
}

/// `CL_MEM_DEVICE_ADDRESS_EXT`
pub(super) fn of(mem: &Mem) -> Result<Vec<u64>> {
    let addresses = &mem.parent.as_ref().map_or(mem, |parent| parent).addresses;
    ensure!(
        !addresses.is_empty(),
        CL_INVALID_OPERATION,
        "memobj was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
    );
    Ok(addresses.iter().map(|address| address + mem.offset as u64).collect())
}
