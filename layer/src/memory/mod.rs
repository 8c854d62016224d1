//! Device memory.
//!
//! `gpu-allocator` divides `VkDeviceMemory` among [blocks](Block) and images. A block is one
//! `VkBuffer`, which a [pool](Pool) divides into equal slots, so that most allocations make no
//! Vulkan call.

mod block;
mod external;
mod image;
mod mirror;
mod pinned;
mod placed;
mod pool;
mod scratch;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use ash::vk::{self, MemoryPropertyFlags as Flags};
use gpu_allocator::vulkan::{self as backing, AllocationScheme, Allocator};
use gpu_allocator::{AllocationSizes, MemoryLocation};
use vkcl_system::memory::physical_size;

use crate::fault::{self, FaultSite};
use crate::lock::Mutex;
use crate::logical::LogicalDevice;
use crate::{Device, Error, Hazard, Result, RuntimeCapabilities};
use block::Block;
pub use external::{Export, ExternalMemory, MemoryHandle};
pub(crate) use image::DeviceImage;
pub(crate) use mirror::Mirror;
pub(crate) use pinned::Pinned;
use pool::Pool;
pub(crate) use pool::size_class;
pub(crate) use scratch::{Scratch, ScratchMemory};

/// What every allocation's address is a multiple of. No device has a larger non-coherent atom or
/// texel buffer alignment.
pub(crate) const ALIGNMENT: u64 = 256;

/// Whose speed matters most for a piece of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Heap {
    Device,
    /// It is always mapped.
    Host,
    /// The host's memory, coherent, and mapped at its device address where that [can be](placed).
    Placed,
}

/// A device's allocator.
pub(crate) struct Memory {
    pub logical: &'static LogicalDevice,
    /// Those of `logical`.
    device: &'static Device,
    vk: &'static ash::Device,
    /// `None` once the device is being destroyed.
    allocator: Mutex<Option<Allocator>>,
    pools: [Mutex<Pool<Block>>; 3],
    /// For each heap, the memory types that will do, best first.
    types: [Vec<u32>; 3],
    /// How much more may be taken.
    room: AtomicU64,
    /// How many blocks are the application's memory.
    imports: AtomicU32,
    pinned: pinned::Registry,
    placed: placed::Registry,
}

/// A position in a `VkBuffer`, which has every usage.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub buffer: vk::Buffer,
    pub offset: u64,
    pub address: u64,
    pub hazard: Hazard,
    pub heap: Heap,
}

impl Span {
    pub fn advanced(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, address: self.address + bytes, ..self }
    }
}

/// Memory that no one else uses. It must be kept until the device has finished with it.
pub(crate) struct Allocation {
    block: Arc<Block>,
    offset: u64,
    /// The size of its slot, or `None` if it has no pool to return to.
    slot_size: Option<u64>,
    hazard: Hazard,
}

impl Memory {
    /// It is never dropped.
    pub fn new(logical: &'static LogicalDevice) -> Result<&'static Self> {
        let (device, vk) = (logical.device, &logical.vk);
        let sizes = AllocationSizes::new(8 << 20, 8 << 20)
            .with_max_device_memblock_size(256 << 20)
            .with_max_host_memblock_size(64 << 20);
        let allocator = Allocator::new(&backing::AllocatorCreateDesc {
            instance: device.instance().clone(),
            device: vk.clone(),
            physical_device: device.physical(),
            debug_settings: Default::default(),
            buffer_device_address: true,
            allocation_sizes: sizes,
        })?;
        let unified = device.can(RuntimeCapabilities::UNIFIED_MEMORY);
        let types = device.probe.memory.memory_types_as_slice();
        Ok(Box::leak(Box::new(Self {
            logical,
            device,
            vk,
            allocator: Mutex::new(Some(allocator)),
            pools: Default::default(),
            imports: AtomicU32::new(0),
            pinned: pinned::Registry::default(),
            placed: placed::Registry::default(),
            types: [Heap::Device, Heap::Host, Heap::Placed]
                .map(|heap| rank_types(types, heap, unified)),
            // A driver that runs on the CPU grants any amount, and the process is killed when that
            // is touched.
            room: AtomicU64::new(if device.probe.is_cpu() { physical_size() } else { u64::MAX }),
        })))
    }

    /// Takes memory of the best type that the resource allows. A worse type is never tried when
    /// that is full, since memory that silently crosses the bus is worse than an error.
    fn take(
        &self,
        heap: Heap,
        mut requirements: vk::MemoryRequirements,
        linear: bool,
        allocation_scheme: AllocationScheme,
    ) -> Result<backing::Allocation> {
        fault::inject(FaultSite::Allocate)?;
        requirements.memory_type_bits = 1 << self.best_type(heap, requirements)?;
        requirements.alignment = requirements.alignment.max(ALIGNMENT);
        requirements.size = requirements.size.next_multiple_of(ALIGNMENT);
        let description = backing::AllocationCreateDesc {
            name: "",
            requirements,
            location: MemoryLocation::Unknown,
            linear,
            allocation_scheme,
        };
        let attempt = || {
            let mut allocator = self.allocator.lock();
            let fits = requirements.size <= self.room.load(Ordering::Relaxed);
            let Some(allocator) = allocator.as_mut().filter(|_| fits) else {
                return Err(gpu_allocator::AllocationError::OutOfMemory);
            };
            let memory = allocator.allocate(&description)?;
            self.room.fetch_sub(memory.size(), Ordering::Relaxed);
            Ok(memory)
        };
        let retry = |_| {
            self.trim();
            attempt()
        };
        Ok(attempt().or_else(retry)?)
    }

    fn best_type(&self, heap: Heap, requirements: vk::MemoryRequirements) -> Result<u32> {
        let allowed = |index: &u32| requirements.memory_type_bits & (1 << index) != 0;
        self.types[heap as usize].iter().copied().find(allowed).ok_or(Error::OutOfDeviceMemory)
    }

    /// Frees the memory that is kept for reuse.
    pub fn trim(&self) {
        for pool in &self.pools {
            let unused = pool.lock().trim();
            drop(unused);
        }
    }

    /// Frees what the allocator keeps for reuse. All blocks and images must be gone.
    pub fn close(&self) {
        self.allocator.lock().take();
    }

    fn give_back(&self, memory: backing::Allocation) {
        self.room.fetch_add(memory.size(), Ordering::Relaxed);
        if let Some(Err(error)) = self.allocator.lock().as_mut().map(|it| it.free(memory)) {
            vkcl_settings::log!(Warn, "memory could not be freed: {error}");
        }
    }
}

fn rank_types(types: &[vk::MemoryType], heap: Heap, unified: bool) -> Vec<u32> {
    let ordinary =
        Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    let flags = |index: u32| types[index as usize].property_flags;
    let mut ranked: Vec<_> = (0..types.len() as u32)
        .filter(|&index| ordinary.contains(flags(index)))
        .filter(|&index| heap == Heap::Device || flags(index).contains(Flags::HOST_VISIBLE))
        .filter(|&index| heap != Heap::Placed || flags(index).contains(Flags::HOST_COHERENT))
        .collect();
    ranked.sort_by_key(|&index| {
        let lacks = |flag| !flags(index).contains(flag);
        let (uncached, incoherent) = (lacks(Flags::HOST_CACHED), lacks(Flags::HOST_COHERENT));
        let order = match heap {
            Heap::Host | Heap::Placed => [uncached, incoherent, !lacks(Flags::DEVICE_LOCAL)],
            Heap::Device if unified => [uncached, lacks(Flags::HOST_VISIBLE), incoherent],
            Heap::Device => [lacks(Flags::DEVICE_LOCAL), !lacks(Flags::HOST_VISIBLE), false],
        };
        (order, lacks(Flags::DEVICE_LOCAL))
    });
    ranked
}

impl Memory {
    /// Never waits for the device, so it may be called while recording.
    pub fn allocate(&'static self, heap: Heap, size: u64) -> Result<Allocation> {
        let slot_size = pool::slot_size(size);
        let pool = &self.pools[heap as usize];
        let reused = pool.lock().take(slot_size);
        let (block, offset) = match reused {
            Some(slot) => slot,
            None => {
                let block = Arc::new(Block::new(self, heap, pool::block_size(slot_size))?);
                pool.lock().add(&block, slot_size);
                (block, 0)
            }
        };
        let offset = block.start + offset;
        Ok(Allocation { block, offset, slot_size: Some(slot_size), hazard: Hazard::unique() })
    }

    /// Lets the device use the application's memory in place, if it can.
    ///
    /// # Safety
    /// The range must stay valid for as long as commands use the result.
    pub unsafe fn import(&'static self, address: u64, size: u64) -> Option<Allocation> {
        let page = self.device.probe.host_import.min_imported_host_pointer_alignment;
        let alignment = self.device.vk_limits().min_texel_buffer_offset_alignment.max(16);
        // Each is an allocation of its own, and a device may allow only 4,096.
        let most = self.device.vk_limits().max_memory_allocation_count / 2;
        if !self.device.can(RuntimeCapabilities::HOST_IMPORT)
            || self.imports.load(Ordering::Relaxed) >= most
            || !address.is_multiple_of(alignment)
        {
            return None;
        }
        let offset = address % page;
        // SAFETY: these are the pages of a valid range.
        let block = unsafe {
            Block::import(self, address - offset, (offset + size).next_multiple_of(page))
        };
        let block = Arc::new(block.ok()?);
        Some(Allocation { block, offset, slot_size: None, hazard: Hazard::unique() })
    }
}

impl Allocation {
    pub fn span(&self) -> Span {
        let Block { buffer, address, heap, .. } = *self.block;
        Span { buffer, offset: 0, address, hazard: self.hazard, heap }.advanced(self.offset)
    }

    /// Where the host sees it, if it does.
    pub fn host_address(&self) -> Option<u64> {
        self.block.mapped.map(|start| start + self.offset)
    }

    /// Whether the host sees the device's writes with no call.
    pub fn is_coherent(&self) -> bool {
        self.block.incoherent_range(self.offset, 1).is_none()
    }

    /// Makes what the host wrote to a range visible to work submitted later.
    pub fn flush(&self, offset: u64, size: u64) -> Result<()> {
        self.block.flush(self.offset + offset, size)
    }

    /// Makes what completed work wrote to a range visible to the host.
    pub fn invalidate(&self, offset: u64, size: u64) -> Result<()> {
        self.block.invalidate(self.offset + offset, size)
    }

    /// Lets the host write the first `size` bytes, which the device must not be using.
    pub fn write(&mut self, size: u64, fill: impl FnOnce(&mut [u8])) -> Result<()> {
        // SAFETY: `start` checks the range, and `&mut self` excludes other host access.
        fill(unsafe { std::slice::from_raw_parts_mut(self.start(size)?, size as usize) });
        self.flush(0, size)
    }

    /// The first `size` bytes, which the device must have finished with.
    pub fn read(&self, size: u64) -> Result<&[u8]> {
        self.invalidate(0, size)?;
        // SAFETY: `start` checks the range, which lives as long as `self`.
        Ok(unsafe { std::slice::from_raw_parts(self.start(size)?, size as usize) })
    }

    fn start(&self, size: u64) -> Result<*mut u8> {
        let address = self.host_address().filter(|_| Some(size) <= self.slot_size);
        address.map(crate::region::pointer).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED.into())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let Some(slot_size) = self.slot_size else { return };
        // Lines that the host left dirty would later overwrite the next owner's data.
        let _ = self.flush(0, slot_size);
        let pool = &self.block.owner.pools[self.block.heap as usize];
        let slot = (self.block.clone(), self.offset - self.block.start);
        let unused = pool.lock().put(slot_size, slot);
        drop(unused);
        // Nothing will reuse it, and the device's successor may need the room.
        if self.block.owner.logical.is_lost() && slot_size >= pool::SHARED_BLOCK {
            self.block.owner.trim();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(types: &[Flags], heap: Heap, unified: bool) -> u32 {
        let types: Vec<_> =
            types.iter().map(|&flags| vk::MemoryType::default().property_flags(flags)).collect();
        rank_types(&types, heap, unified)[0]
    }

    #[test]
    fn a_discrete_gpu_stages_in_cached_memory_and_keeps_buffers_out_of_the_window() {
        let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let window = Flags::DEVICE_LOCAL | mapped;
        let types =
            [Flags::empty(), window, Flags::DEVICE_LOCAL, mapped, mapped | Flags::HOST_CACHED];
        assert_eq!(best(&types, Heap::Device, false), 2);
        assert_eq!(best(&types, Heap::Host, false), 4);
    }

    #[test]
    fn an_integrated_gpu_takes_cached_memory_though_it_is_not_called_local() {
        let mapped = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let types =
            [Flags::DEVICE_LOCAL, Flags::DEVICE_LOCAL | mapped, mapped | Flags::HOST_CACHED];
        assert_eq!(best(&types, Heap::Device, true), 2);
        assert_eq!(best(&types[..2], Heap::Device, true), 1);
    }

    #[test]
    fn unified_memory_prefers_caching_to_coherence() {
        let shared = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE;
        let lazy = Flags::DEVICE_LOCAL | Flags::LAZILY_ALLOCATED;
        let types = [lazy, shared | Flags::HOST_COHERENT, shared | Flags::HOST_CACHED];
        assert_eq!(best(&types, Heap::Device, true), 2);
    }
}
