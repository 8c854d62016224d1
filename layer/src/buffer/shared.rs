//! Shared virtual memory and unified shared memory: buffers that the application knows by their
//! device address, which nothing else in the process has.
//!
//! On a CPU device the host's address is the device's already. Elsewhere something is put at that
//! address, which works as long as the process has nothing else there: the device's memory itself
//! if it is [placed](Heap::Placed), and otherwise [pages of the host's own](Placement).

use std::sync::{Arc, OnceLock};

use super::placement::{ADDRESS_LIMIT, Placement};
use super::{Buffer, END_PADDING, Storage};
use crate::command::Work;
use crate::memory::{Allocation, Heap, Mirror};
use crate::{
    Command, Context, Device, Direction, Error, Event, Gpu, HostRegion, Layout, ResourceState,
    Result, Usage,
};

/// How many allocations are tried, to find one whose address the host can have.
const ATTEMPTS: u32 = 24;
/// Each is twice as large as the last, and so lies elsewhere, up to this size.
const LARGEST_ATTEMPT: u64 = 64 << 20;
/// How much of a copy between devices passes through the host at a time.
const CHUNK: u64 = 16 << 20;

/// How the host reaches a buffer at its device address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// It does not. The memory is the device's own.
    Never,
    /// Between a map and its unmap. The memory is the device's own.
    Mapped,
    /// At any time. The memory is the host's.
    Always,
}

/// Device memory, and what keeps its address in the process if anything has to.
fn allocate(
    gpu: &'static Gpu,
    size: u64,
    sharing: Sharing,
) -> Result<(Allocation, Option<Placement>)> {
    let heap = if sharing == Sharing::Always { Heap::Placed } else { Heap::Device };
    let mut refused = Vec::new();
    for attempt in 0..ATTEMPTS {
        let padded = size.saturating_mul(1 << attempt).min(LARGEST_ATTEMPT).max(size);
        let memory = gpu.making_room(|| gpu.memory.allocate(heap, padded))?;
        let address = memory.span().address;
        if memory.host_address() == Some(address) {
            if sharing == Sharing::Always && !memory.is_coherent() {
                break;
            }
            return Ok((memory, None));
        }
        let placement = match sharing {
            Sharing::Never => Placement::reserve(address, size),
            _ if address >= ADDRESS_LIMIT => break,
            Sharing::Mapped => Placement::new(address, size),
            // The driver chose where to map it, and would again.
            Sharing::Always if memory.host_address().is_some() => break,
            Sharing::Always => None,
        };
        if placement.is_some() {
            return Ok((memory, placement));
        }
        refused.push(memory);
    }
    Err(Error::OutOfResources("the host cannot have memory at the device's addresses".into()))
}

/// Host memory on a device whose addresses are the host's.
///
/// # Safety
/// The range must stay valid for as long as commands use the result.
unsafe fn import(gpu: &'static Gpu, address: u64, size: u64) -> Option<Allocation> {
    // SAFETY: the caller's promise.
    unsafe { gpu.memory.import(address, size) }.filter(|memory| memory.span().address == address)
}

impl Buffer {
    /// A buffer on one device of the context, whose [address](Self::device_address) there is the
    /// host's too. Memory that is always shared is also on the devices that
    /// [follow host pointers](Device::follows_host_pointers).
    pub fn shared(
        context: &Context,
        device: &'static Device,
        size: u64,
        sharing: Sharing,
    ) -> Result<Self> {
        let gpu = context.gpu(device);
        let (memory, placement) = allocate(gpu, size + END_PADDING, sharing)?;
        let address = memory.span().address;
        let mut storage = Storage::new(context, size);
        if sharing != Sharing::Mapped {
            storage.state = ResourceState::fixed();
            storage.copies = [(gpu, OnceLock::new())].into();
        }
        storage.place(gpu, memory);
        let is_in_place =
            placement.is_none() && storage.copies.len() == 1 && storage.in_place(gpu).is_some();
        storage.mirror = (!is_in_place).then(|| match address < ADDRESS_LIMIT {
            true => Mirror::borrowed(address),
            false => Mirror::ordinary(size),
        });
        for &other in context.gpus().iter().filter(|&&it| it != gpu && sharing == Sharing::Always) {
            // SAFETY: the same storage holds the memory, and commands keep that alive.
            let imported = unsafe { import(other, address, size) };
            storage.copies.extend(imported.map(|memory| (other, memory.into())));
        }
        let buffer = Self::whole(Arc::new(storage));
        buffer.on_destroy(move || drop(placement));
        Ok(buffer.make_addressable(context))
    }

    /// Whether a device's commands can use it.
    pub fn is_on(&self, device: &Device) -> bool {
        self.0.storage.copies.iter().any(|(gpu, _)| gpu.device == device)
    }

    /// Whether its [host address](Self::host_address) is that of its memory, and not of a copy.
    pub fn is_mapped_in_place(&self) -> bool {
        self.home().is_some()
    }

    /// Whether the two are, or are parts of, one buffer.
    pub fn shares_memory(&self, other: &Self) -> bool {
        self.hazard() == other.hazard()
    }

    /// Waits for each of these commands that may use it, whatever their outcomes.
    pub fn wait_for_users(&self, events: &[Event]) {
        let state = &self.0.storage.state;
        let users = events.iter().filter(|event| event.0.footprint().may_reach(state));
        users.for_each(|event| event.0.wait());
    }

    /// Reads or writes it on its own device, and returns when that is complete.
    fn transfer_at_home(&self, direction: Direction, offset: u64, host: HostRegion) -> Result<()> {
        let gpu = self.0.storage.copies[0].0;
        Command::transfer(direction, self, Layout::at(offset), host)
            .run_alone(gpu, gpu.home_stream())?;
        gpu.finish();
        gpu.logical.check()
    }
}

/// One side of a copy, and where that starts.
#[derive(Clone)]
pub enum Endpoint {
    /// Shared memory, and an offset in it.
    Shared(Buffer, u64),
    /// Any memory of the host. The region is linear.
    Host(HostRegion),
}

impl Command {
    /// Copies through the host, for a queue whose device cannot reach one of the sides. At least
    /// one is shared memory that never migrates.
    pub fn copy_abroad(from: Endpoint, to: Endpoint, size: u64) -> Self {
        let sides = [(&from, Usage::READ), (&to, Usage::REPLACE)];
        let mut command = Self::nothing().moving(size);
        for (side, usage) in sides {
            if let Endpoint::Shared(buffer, offset) = side {
                command = command.using(buffer.use_rect(usage, Layout::at(*offset), [size, 1, 1]));
            }
        }
        command.footprint.is_abroad = true;
        command.work = Work::Host(Arc::new(move |_| copy_through_host(&from, &to, size)));
        command
    }
}

fn copy_through_host(from: &Endpoint, to: &Endpoint, size: u64) -> Result<()> {
    match (from, to) {
        (Endpoint::Shared(source, from), Endpoint::Shared(target, to)) => {
            let staging = Mirror::ordinary(size.min(CHUNK));
            (0..size).step_by(CHUNK as usize).try_for_each(|done| {
                // SAFETY: the memory has the size, and each transfer has finished with it on return.
                let host =
                    unsafe { HostRegion::linear(staging.address()?, CHUNK.min(size - done)) };
                source.transfer_at_home(Direction::ToHost, from + done, host)?;
                target.transfer_at_home(Direction::ToDevice, to + done, host)
            })
        }
        (Endpoint::Shared(source, from), &Endpoint::Host(host)) => {
            source.transfer_at_home(Direction::ToHost, *from, host)
        }
        (&Endpoint::Host(host), Endpoint::Shared(target, to)) => {
            target.transfer_at_home(Direction::ToDevice, *to, host)
        }
        (Endpoint::Host(_), Endpoint::Host(_)) => unreachable!("one side is shared memory"),
    }
}

impl Device {
    /// Whether [`Buffer::shared`] works. This opens the device, and tries.
    pub fn can_share(&'static self, sharing: Sharing) -> bool {
        self.open().is_ok_and(|(gpu, _claim)| {
            let works = allocate(gpu, 256, sharing).is_ok();
            // Placed memory costs each batch a barrier, even while it is only kept for reuse.
            gpu.memory.trim();
            works
        })
    }

    /// Whether its kernels can reach host memory that another device has placed.
    pub fn follows_host_pointers(&'static self) -> bool {
        self.open().is_ok_and(|(gpu, _claim)| {
            let memory = Mirror::ordinary(256);
            // SAFETY: the memory outlives the import, which no command uses.
            let imports =
                |start: *mut u8| unsafe { import(gpu, start.addr() as u64, 256) }.is_some();
            memory.address().is_ok_and(imports)
        })
    }
}
