//! Mapping and unmapping.

use opencl_sys::*;
use vkcl_layer::{Command, Direction, MapMode};

use super::Mem;
use crate::abi::{Handle, Host, In, Out, Result, ensure, error};
use crate::event::Event;
use crate::queue::{Events, Queue};

/// A pointer that the application has been given, and the command that takes it back.
pub struct Mapping {
    pub pointer: Host,
    pub unmap: Command,
}

impl Mapping {
    /// Removes the latest mapping of a pointer from a list.
    pub fn take(mappings: &mut Vec<Self>, pointer: Host) -> Option<Self> {
        Some(mappings.remove(mappings.iter().rposition(|mapping| mapping.pointer == pointer)?))
    }
}

/// What `map_flags` asks for. With no flag, the application may do anything.
pub fn map_mode(map_flags: cl_map_flags) -> Result<MapMode> {
    const READ_WRITE: cl_map_flags = CL_MAP_READ | CL_MAP_WRITE;
    match map_flags {
        CL_MAP_READ => Ok(MapMode::Read),
        0 | CL_MAP_WRITE | READ_WRITE => Ok(MapMode::Write),
        CL_MAP_WRITE_INVALIDATE_REGION => Ok(MapMode::WriteInvalidate),
        _ => Err(error!(CL_INVALID_VALUE, "map_flags {map_flags:#x} is not a valid set of flags")),
    }
}

impl Mem {
    /// What `map_flags` asks for, which the object's own flags must allow.
    pub fn map_mode(&self, map_flags: cl_map_flags, argument: &str) -> Result<MapMode> {
        let mode = map_mode(map_flags)?;
        if map_flags & CL_MAP_READ != 0 {
            self.check_host_access(Direction::ToHost, argument)?;
        }
        if map_flags & !CL_MAP_READ != 0 {
            self.check_host_access(Direction::ToDevice, argument)?;
        }
        Ok(mode)
    }

    /// Records a mapping whose command has been enqueued, and returns its pointer.
    pub fn mapped(&self, mapping: Mapping) -> Host {
        let pointer = mapping.pointer;
        self.mappings.lock().push(mapping);
        pointer
    }
}

pub fn enqueue_map_buffer(
    command_queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    map_flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result<Host> {
    let queue = command_queue.get("command_queue")?;
    let buffer = queue.buffer(buffer, "buffer")?;
    buffer.check_range(offset, size, "buffer")?;
    ensure!(size > 0, CL_INVALID_VALUE, "size is 0");
    let mode = buffer.map_mode(map_flags, "buffer")?;
    let start = buffer.layer.host_address().map_err(|cause| error!(CL_MAP_FAILURE, "{cause}"))?;
    let map = Command::map(&buffer.layer, offset as u64, size as u64, mode)?;
    let unmap = Command::unmap(&buffer.layer, offset as u64, size as u64, mode)?;
    queue.enqueue_or_run(CL_COMMAND_MAP_BUFFER, map, blocking, Events(count, waits, event))?;
    Ok(buffer.mapped(Mapping { pointer: Host(start.cast()).offset(offset), unmap }))
}

pub fn enqueue_unmap_mem_object(
    command_queue: Handle<Queue>,
    memobj: Handle<Mem>,
    mapped_ptr: Host,
    count: cl_uint,
    waits: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> Result {
    let queue = command_queue.get("command_queue")?;
    let mem = queue.context.member(memobj, "memobj")?;
    let mapping = Mapping::take(&mut mem.mappings.lock(), mapped_ptr);
    let mapping =
        mapping.ok_or_else(|| error!(CL_INVALID_VALUE, "mapped_ptr is not a mapping of memobj"))?;
    let result = queue.enqueue(
        CL_COMMAND_UNMAP_MEM_OBJECT,
        mapping.unmap.clone(),
        Events(count, waits, event),
    );
    if result.is_err() {
        mem.mapped(mapping);
    }
    result
}
