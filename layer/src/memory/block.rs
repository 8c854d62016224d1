//! A `VkBuffer` and its memory.

use std::ops::Range;
use std::sync::atomic::Ordering;

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationScheme};

use super::{ALIGNMENT, Heap, Memory};
use crate::device::{BUFFER_USAGE, HOST_POINTER};
use crate::fault::{self, FaultSite};
use crate::{Claim, Error, Result, RuntimeCapabilities, exit, region};

/// From this size a block shares its `VkDeviceMemory` with no other, as too much would be left over.
const DEDICATED: u64 = 32 << 20;

pub(super) struct Block {
    pub owner: &'static Memory,
    pub heap: Heap,
    pub buffer: vk::Buffer,
    pub address: u64,
    pub mapped: Option<u64>,
    /// The first offset whose address is aligned.
    pub start: u64,
    /// The addresses at which both the host and the device see it, if it was meant to have any.
    placed: Option<Range<u64>>,
    /// Its type of memory, if that is the allocator's and images may be bound to it too.
    shared_type: Option<u32>,
    backing: Backing,
    _claim: Claim,
}

#[derive(Default)]
enum Backing {
    #[default]
    Unbound,
    Allocated(Allocation),
    Imported(vk::DeviceMemory),
    /// What the allocator cannot give: memory that is placed, or shared with another driver.
    Own(vk::DeviceMemory),
}

impl Block {
    pub fn new(owner: &'static Memory, heap: Heap, size: u64) -> Result<Self> {
        let _call = exit::DriverCall::brief();
        let mut block = match heap {
            Heap::Placed if owner.device.can(RuntimeCapabilities::PLACED_MAPS) => {
                Self::placed(owner, size)?
            }
            _ => Self::allocated(owner, heap, size)?,
        };
        if heap == Heap::Placed && block.mapped == Some(block.address) {
            let addresses = block.address..block.address + block.start + size;
            owner.placed.lock().insert(addresses.clone());
            block.placed = Some(addresses);
        }
        Ok(block)
    }

    /// It is left unmapped if the process has something else at its address.
    fn placed(owner: &'static Memory, size: u64) -> Result<Self> {
        fault::inject(FaultSite::Allocate)?;
        let info = vk::BufferCreateInfo::default().size(size + ALIGNMENT);
        let (block, requirements) = Self::unbound(owner, Heap::Placed, info)?;
        let size = requirements.size.next_multiple_of(owner.placement_unit());
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size)
            .memory_type_index(owner.best_type(Heap::Placed, requirements)?)
            .push_next(&mut flags);
        // SAFETY: the type is one of the device's, and the size is not zero.
        let memory = unsafe { owner.vk.allocate_memory(&info, None) }?;
        let mut block = block.own(memory)?;
        // SAFETY: the memory is new, and of a type that the host can map.
        if unsafe { owner.place(memory, block.address..block.address.saturating_add(size)) }? {
            block.mapped = Some(block.address);
        }
        Ok(block)
    }

    fn allocated(owner: &'static Memory, heap: Heap, size: u64) -> Result<Self> {
        let info = vk::BufferCreateInfo::default().size(size + ALIGNMENT);
        let (mut block, requirements) = Self::unbound(owner, heap, info)?;
        let scheme = match size >= DEDICATED && requirements.size.is_multiple_of(ALIGNMENT) {
            true => AllocationScheme::DedicatedBuffer(block.buffer),
            false => AllocationScheme::GpuAllocatorManaged,
        };
        let allocation = owner.take(heap, requirements, true, scheme)?;
        block.shared_type =
            owner.best_type(heap, requirements).ok().filter(|_| !allocation.is_dedicated());
        block.mapped =
            allocation.mapped_ptr().map(|start| start.as_ptr().expose_provenance() as u64);
        if let Some(start) = block.mapped.filter(|_| owner.device.probe.is_cpu()) {
            // This saves most page faults and most misses of the TLB.
            vkcl_system::memory::ask_for_huge_pages(start..start + size);
        }
        // SAFETY: the memory is used only within the allocation.
        let (memory, offset) = (unsafe { allocation.memory() }, allocation.offset());
        block.backing = Backing::Allocated(allocation);
        block.bind(memory, offset)
    }

    /// # Safety
    /// The range must be valid, and aligned as the device asks.
    pub unsafe fn import(owner: &'static Memory, address: u64, size: u64) -> Result<Self> {
        let _call = exit::DriverCall::brief();
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_POINTER);
        let info = vk::BufferCreateInfo::default().size(size).push_next(&mut external);
        let (mut block, requirements) = Self::unbound(owner, Heap::Device, info)?;
        let pointer = region::pointer(address).cast();
        let mut importable = vk::MemoryHostPointerPropertiesEXT::default();
        let query = owner.logical.host_import.fp().get_memory_host_pointer_properties_ext;
        // SAFETY: the extension is enabled, and the caller vouches for the pointer.
        unsafe { query(owner.vk.handle(), HOST_POINTER, pointer, &mut importable) }.result()?;
        let allowed = requirements.memory_type_bits & importable.memory_type_bits;
        let suits = |&index: &u32| {
            let flags = owner.device.probe.memory.memory_types[index as usize].property_flags;
            allowed & (1 << index) != 0
                && flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)
                && requirements.size <= size
        };
        let memory_type = (0..u32::BITS).find(suits).ok_or(Error::OutOfDeviceMemory)?;
        let mut import = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(HOST_POINTER)
            .host_pointer(pointer);
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size)
            .memory_type_index(memory_type)
            .push_next(&mut import)
            .push_next(&mut flags);
        // SAFETY: as above.
        let memory = unsafe { owner.vk.allocate_memory(&info, None) }?;
        owner.imports.fetch_add(1, Ordering::Relaxed);
        block.backing = Backing::Imported(memory);
        block.mapped = Some(address);
        block.bind(memory, 0)
    }

    pub fn unbound(
        owner: &'static Memory,
        heap: Heap,
        info: vk::BufferCreateInfo,
    ) -> Result<(Self, vk::MemoryRequirements)> {
        let families = &owner.logical.families;
        let info = match families.len() {
            1 => info,
            _ => info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(families),
        };
        // SAFETY: the size is not zero, and is within the device's limit.
        let buffer = unsafe { owner.vk.create_buffer(&info.usage(BUFFER_USAGE), None) }?;
        // SAFETY: the buffer was just created.
        let requirements = unsafe { owner.vk.get_buffer_memory_requirements(buffer) };
        let backing = Backing::Unbound;
        Ok((
            Self {
                owner,
                heap,
                buffer,
                address: 0,
                mapped: None,
                start: 0,
                placed: None,
                shared_type: None,
                backing,
                _claim: owner.logical.objects.clone(),
            },
            requirements,
        ))
    }

    /// Binds it to the start of memory that it will free.
    pub fn own(mut self, memory: vk::DeviceMemory) -> Result<Self> {
        self.backing = Backing::Own(memory);
        self.bind(memory, 0)
    }

    /// Where to bind a linear image that starts at an offset in it, if one can lie there.
    pub fn room_for(
        &self,
        offset: u64,
        requirements: vk::MemoryRequirements,
    ) -> Option<(vk::DeviceMemory, u64)> {
        let Backing::Allocated(allocation) = &self.backing else { return None };
        let start = allocation.offset() + offset;
        let suits = requirements.memory_type_bits >> self.shared_type? & 1 == 1
            && start.is_multiple_of(requirements.alignment)
            && offset + requirements.size <= allocation.size();
        // SAFETY: the image lies within the allocation.
        suits.then(|| (unsafe { allocation.memory() }, start))
    }

    fn bind(mut self, memory: vk::DeviceMemory, offset: u64) -> Result<Self> {
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.buffer);
        // SAFETY: the memory meets the buffer's requirements, and may have a device address.
        self.address = unsafe {
            self.owner.vk.bind_buffer_memory(self.buffer, memory, offset)?;
            self.owner.vk.get_buffer_device_address(&info)
        }
        .wrapping_sub(u64::from(self.owner.device.target().address_bias) << 32);
        self.start = self.address.next_multiple_of(ALIGNMENT) - self.address;
        Ok(self)
    }

    pub fn flush(&self, offset: u64, size: u64) -> Result<()> {
        let Some(range) = self.incoherent_range(offset, size) else { return Ok(()) };
        // SAFETY: the range is mapped, and is whole atoms.
        Ok(unsafe { self.owner.vk.flush_mapped_memory_ranges(&[range]) }?)
    }

    pub fn invalidate(&self, offset: u64, size: u64) -> Result<()> {
        let Some(range) = self.incoherent_range(offset, size) else { return Ok(()) };
        // The first and last atoms may hold what the host wrote through another mapping.
        self.flush(offset, size)?;
        // SAFETY: the range is mapped, and is whole atoms.
        Ok(unsafe { self.owner.vk.invalidate_mapped_memory_ranges(&[range]) }?)
    }

    pub fn incoherent_range(
        &self,
        offset: u64,
        size: u64,
    ) -> Option<vk::MappedMemoryRange<'static>> {
        let Backing::Allocated(allocation) = &self.backing else { return None };
        let coherent = self.owner.device.can(RuntimeCapabilities::COHERENT_MEMORY)
            && allocation.memory_properties().contains(vk::MemoryPropertyFlags::HOST_COHERENT);
        if coherent || self.mapped.is_none() {
            return None;
        }
        let atom = self.owner.device.vk_limits().non_coherent_atom_size;
        let first = allocation.offset() + offset;
        let (start, end) = (first / atom * atom, (first + size).next_multiple_of(atom));
        // SAFETY: the range lies within the allocation.
        let memory = unsafe { allocation.memory() };
        Some(vk::MappedMemoryRange::default().memory(memory).offset(start).size(end - start))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let Some(_call) = exit::DriverCall::to_destroy() else { return };
        if let Some(addresses) = self.placed.take() {
            self.owner.placed.lock().remove(addresses);
        }
        // SAFETY: work that uses a block keeps one of its allocations alive.
        unsafe { self.owner.vk.destroy_buffer(self.buffer, None) };
        match std::mem::take(&mut self.backing) {
            Backing::Unbound => {}
            Backing::Allocated(allocation) => self.owner.give_back(allocation),
            // SAFETY: as above. Freeing it unmaps it.
            Backing::Own(memory) => unsafe { self.owner.vk.free_memory(memory, None) },
            Backing::Imported(memory) => {
                // SAFETY: as above.
                unsafe { self.owner.vk.free_memory(memory, None) };
                self.owner.imports.fetch_sub(1, Ordering::Relaxed);
            }
        }
    }
}
