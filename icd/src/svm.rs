//! Coarse-grained shared virtual memory.
//!
//! An allocation is a buffer whose host address is also its device address. Commands on it are the
//! commands on that buffer.

use std::collections::BTreeMap;

use opencl_sys::*;
use parking_lot::Mutex;
use vkcl_layer::{self as layer, Command, Direction, Layout};

use crate::abi::{Handle, Host, In, Out, Ref, Result, ensure, error};
use crate::context::Context;
use crate::device::Device;
use crate::event::Event;
use crate::memory::{
    Mapping, check_flags, check_migration_flags, fill_pattern, map_mode, unless_empty,
};
use crate::queue::{Events, Queue};

struct Allocation {
    buffer: layer::Buffer,
    mappings: Vec<Mapping>,
}

/// The allocations of a context, by address.
#[derive(Default)]
pub struct Allocations(Mutex<BTreeMap<usize, Allocation>>);

impl Allocations {
    /// Visits the allocation that a pointer is in, with the pointer's offset.
    fn visit<R>(&self, pointer: Host, visit: impl FnOnce(&mut Allocation, u64) -> R) -> Option<R> {
        if pointer.is_null() {
            return None;
        }
        let mut allocations = self.0.lock();
        let (start, allocation) = allocations.range_mut(..=pointer.address()).next_back()?;
        let offset = (pointer.address() - start) as u64;
        (offset < allocation.buffer.size()).then(|| visit(allocation, offset))
    }

    /// The allocation that a pointer is in, and its offset there.
    pub fn find(&self, pointer: Host) -> Option<(layer::Buffer, u64)> {
        self.visit(pointer, |allocation, offset| (allocation.buffer.clone(), offset))
    }

    /// The part of an allocation from a pointer to its end.
    pub fn rest(&self, pointer: Host) -> Option<layer::Buffer> {
        self.find(pointer).map(|(buffer, offset)| buffer.pointer(offset))
    }

    /// As [`Self::find`]. It is an error if `size` bytes start in an allocation and leave it.
    fn range(
        &self,
        pointer: Host,
        size: usize,
        argument: &str,
    ) -> Result<Option<(layer::Buffer, u64)>> {
        ensure!(!pointer.is_null(), CL_INVALID_VALUE, "{argument} is NULL");
        let found = self.find(pointer);
        let fits =
            found.as_ref().is_none_or(|(buffer, offset)| size as u64 <= buffer.size() - offset);
        ensure!(
            fits,
            CL_INVALID_VALUE,
            "{size} bytes at {argument} run past the end of its SVM allocation"
        );
        Ok(found)
    }

    /// As [`Self::range`], for a pointer that must be in an allocation.
    fn require(&self, pointer: Host, size: usize, argument: &str) -> Result<(layer::Buffer, u64)> {
        self.range(pointer, size, argument)?
            .ok_or_else(|| error!(CL_INVALID_VALUE, "{argument} is not in an SVM allocation"))
    }

    fn free(&self, pointer: Host) {
        // Destructor callbacks may run when it is dropped, so the lock goes first.
        let allocation = self.0.lock().remove(&pointer.address());
        drop(allocation);
    }
}

impl Context {
    /// The one device that supports SVM.
    fn svm_device(&self) -> Result<&Device> {
        let device = self.devices.iter().find(|device| device.has_svm());
        Ok(device
            .ok_or_else(|| error!(CL_INVALID_OPERATION, "no device in the context supports SVM"))?)
    }

    pub fn check_svm(&self) -> Result {
        self.svm_device().map(drop)
    }
}

impl Queue {
    /// The context, if the queue's device supports SVM.
    pub fn check_svm(&self) -> Result<&Context> {
        ensure!(self.device.has_svm(), CL_INVALID_OPERATION, "the device does not support SVM");
        Ok(&self.context)
    }
}

/// The queue of a handle, whose device must support SVM.
fn svm_queue(command_queue: Handle<Queue>) -> Result<Ref<Queue>> {
    let queue = command_queue.get("command_queue")?;
    queue.check_svm()?;
    Ok(queue)
}

pub fn svm_alloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<Host> {
    let context = context.get("context")?;
    let device = context.svm_device()?;
    let unsupported = flags & !(CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    ensure!(
        unsupported == 0,
        CL_INVALID_VALUE,
        "flags has {unsupported:#x}, but only coarse-grained SVM is supported"
    );
    check_flags(flags)?;
    for properties in context.devices.iter().map(|device| device.layer.properties()) {
        let (largest, strictest) = (properties.max_allocation, properties.base_alignment);
        ensure!(
            (1..=largest).contains(&(size as u64)),
            CL_INVALID_VALUE,
            "size is {size} but must be from 1 to {largest}"
        );
        ensure!(
            alignment == 0 || (alignment.is_power_of_two() && alignment <= strictest),
            CL_INVALID_VALUE,
            "alignment is {alignment}, not a power of two up to {strictest}"
        );
    }
    let buffer = layer::Buffer::shared(&context.layer, device.layer, size as u64)?;
    let pointer = Host(buffer.host_address()?.cast());
    context.svm.0.lock().insert(pointer.address(), Allocation { buffer, mappings: Vec::new() });
    Ok(pointer)
}

pub fn svm_free(context: Handle<Context>, svm_pointer: Host) -> Result {
    context.get("context")?.svm.free(svm_pointer);
    Ok(())
}

pub fn enqueue_svm_free(
    command_queue: Handle<Queue>,
    num_svm_pointers: cl_uint,
    svm_pointers: In<Host>,
    pfn_free_func: Option<extern "C" fn(Handle<Queue>, cl_uint, *mut Host, Host)>,
    user_data: Host,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result {
    let queue = svm_queue(command_queue)?;
    let pointers: Vec<_> = svm_pointers.list(num_svm_pointers, "svm_pointers")?.collect();
    let owner = queue.clone();
    let command = Command::host(move || {
        match pfn_free_func {
            Some(free) => {
                free(owner.handle(), num_svm_pointers, pointers.clone().as_mut_ptr(), user_data)
            }
            None => pointers.iter().for_each(|&pointer| owner.context.svm.free(pointer)),
        }
        Ok(())
    });
    queue.enqueue(CL_COMMAND_SVM_FREE, command, Events(count, waits, event))
}

pub fn svm_memcpy(context: &Context, dst_ptr: Host, src_ptr: Host, size: usize) -> Result<Command> {
    let target = context.svm.range(dst_ptr, size, "dst_ptr")?;
    let source = context.svm.range(src_ptr, size, "src_ptr")?;
    ensure!(
        dst_ptr.address().abs_diff(src_ptr.address()) >= size,
        CL_MEM_COPY_OVERLAP,
        "the source and destination ranges overlap"
    );
    Ok(unless_empty(size, || match (source, target) {
        (Some((source, from)), Some((target, to))) => {
            Command::copy(&source, Layout::at(from), &target, Layout::at(to), [size as u64, 1, 1])
        }
        (Some((source, from)), None) => {
            Command::transfer(Direction::ToHost, &source, Layout::at(from), dst_ptr.linear(size))
        }
        (None, Some((target, to))) => {
            Command::transfer(Direction::ToDevice, &target, Layout::at(to), src_ptr.linear(size))
        }
        (None, None) => Command::host(move || {
            dst_ptr.copy_from(src_ptr, size);
            Ok(())
        }),
    }))
}

pub fn enqueue_svm_memcpy(
    command_queue: Handle<Queue>,
    blocking: cl_bool,
    dst_ptr: Host,
    src_ptr: Host,
    size: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result {
    let queue = svm_queue(command_queue)?;
    let command = svm_memcpy(&queue.context, dst_ptr, src_ptr, size)?;
    queue.enqueue_or_run(CL_COMMAND_SVM_MEMCPY, command, blocking, Events(count, waits, event))
}

pub fn svm_mem_fill(
    context: &Context,
    svm_ptr: Host,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
) -> Result<Command> {
    let (buffer, offset) = context.svm.require(svm_ptr, size, "svm_ptr")?;
    let pattern = fill_pattern(&pattern, pattern_size, svm_ptr.address(), size)?;
    Ok(unless_empty(size, || Command::fill(&buffer, offset, size as u64, pattern)))
}

pub fn enqueue_svm_mem_fill(
    command_queue: Handle<Queue>,
    svm_ptr: Host,
    pattern: In<u8>,
    pattern_size: usize,
    size: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result {
    let queue = svm_queue(command_queue)?;
    let command = svm_mem_fill(&queue.context, svm_ptr, pattern, pattern_size, size)?;
    queue.enqueue(CL_COMMAND_SVM_MEMFILL, command, Events(count, waits, event))
}

pub fn enqueue_svm_map(
    command_queue: Handle<Queue>,
    blocking: cl_bool,
    map_flags: cl_map_flags,
    svm_ptr: Host,
    size: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result {
    let queue = svm_queue(command_queue)?;
    let (buffer, offset) = queue.context.svm.require(svm_ptr, size, "svm_ptr")?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    let mode = map_mode(map_flags)?;
    let map = Command::map(&buffer, offset, size as u64, mode)?;
    let unmap = Command::unmap(&buffer, offset, size as u64, mode)?;
    queue.enqueue_or_run(CL_COMMAND_SVM_MAP, map, blocking, Events(count, waits, event))?;
    queue.context.svm.visit(svm_ptr, |allocation, _| {
        allocation.mappings.push(Mapping { pointer: svm_ptr, unmap })
    });
    Ok(())
}

pub fn enqueue_svm_unmap(
    command_queue: Handle<Queue>,
    svm_ptr: Host,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result {
    let queue = svm_queue(command_queue)?;
    let svm = &queue.context.svm;
    svm.require(svm_ptr, 0, "svm_ptr")?;
    let mapping = svm
        .visit(svm_ptr, |allocation, _| Mapping::take(&mut allocation.mappings, svm_ptr))
        .flatten();
    let command = mapping.as_ref().map_or_else(Command::nothing, |mapping| mapping.unmap.clone());
    queue.enqueue(CL_COMMAND_SVM_UNMAP, command, Events(count, waits, event)).inspect_err(|_| {
        svm.visit(svm_ptr, |allocation, _| allocation.mappings.extend(mapping));
    })
}

pub fn enqueue_svm_migrate_mem(
    command_queue: Handle<Queue>,
    num_svm_pointers: cl_uint,
    svm_pointers: In<Host>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result {
    let queue = svm_queue(command_queue)?;
    let pointers = svm_pointers.non_empty(num_svm_pointers, "svm_pointers")?;
    check_migration_flags(flags)?;
    let mut buffers = Vec::new();
    for (index, pointer) in pointers.enumerate() {
        let (buffer, _) = queue.context.svm.require(
            pointer,
            sizes.at(index).unwrap_or(0),
            "an entry of svm_pointers",
        )?;
        buffers.extend((flags & CL_MIGRATE_MEM_OBJECT_HOST == 0).then_some(buffer));
    }
    queue.enqueue(
        CL_COMMAND_SVM_MIGRATE_MEM,
        Command::migrate(&buffers),
        Events(count, waits, event),
    )
}
