//! Memory that is shared with another driver or process through a file descriptor.

use std::sync::Arc;

use ash::{khr, vk};
use vkcl_system::descriptor::{Descriptor, Kind};

use super::block::Block;
use super::{Allocation, Heap, Memory};
use crate::{Error, Hazard, Result, RuntimeQuirks, exit};

/// What kind of descriptor leads to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryHandle {
    /// One that only the same driver on the same device understands.
    Opaque,
    /// A Linux dma-buf.
    DmaBuf,
}

impl MemoryHandle {
    pub(crate) fn flag(self) -> vk::ExternalMemoryHandleTypeFlags {
        match self {
            Self::Opaque => vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD,
            Self::DmaBuf => vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT,
        }
    }
}

/// Memory that something else has allocated.
pub struct ExternalMemory {
    /// The kind of descriptor.
    pub handle: MemoryHandle,
    /// An import leaves it open.
    pub descriptor: Descriptor,
}

/// What another driver needs to import memory of ours.
pub struct Export {
    /// An opaque one.
    pub descriptor: Descriptor,
    /// That of the whole allocation.
    pub size: u64,
    /// Whether it was allocated for its buffer alone.
    pub is_dedicated: bool,
}

/// Too much for a driver to take from a pool of its own.
const BALLAST_BYTES: u64 = 4 << 20;

/// Memory that is held only so that it can be freed.
struct Ballast<'a>(&'a ash::Device, vk::DeviceMemory);

impl Drop for Ballast<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing is bound to it.
        unsafe { self.0.free_memory(self.1, None) };
    }
}

fn allocation_info<'a>(size: u64, memory_type: u32) -> vk::MemoryAllocateInfo<'a> {
    vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(memory_type)
}

impl Memory {
    fn descriptors(&self) -> khr::external_memory_fd::Device {
        khr::external_memory_fd::Device::new(self.device.instance(), self.vk)
    }

    /// A buffer in external memory. The host reaches it only through the device, since the caches
    /// of a mapping would be the exporter's business.
    pub fn import_buffer(
        &'static self,
        external: &ExternalMemory,
        size: u64,
    ) -> Result<Allocation> {
        let _call = exit::DriverCall::brief();
        let (block, requirements, dedicated) = self.external_block(external.handle, size)?;
        let memory = self.import_descriptor(external, size, requirements, dedicated, true)?;
        whole(block.own(memory))
    }

    /// A buffer whose memory another driver can import.
    pub fn export_buffer(&'static self, size: u64) -> Result<(Allocation, Export)> {
        let (_call, handle_type) = (exit::DriverCall::brief(), MemoryHandle::Opaque.flag());
        let (block, requirements, mut dedicated) =
            self.external_block(MemoryHandle::Opaque, size)?;
        let is_dedicated = dedicated.buffer != vk::Buffer::null();
        let memory_type = self.allowed_types(requirements.memory_type_bits).next();
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle_type);
        let mut flags =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = allocation_info(requirements.size, memory_type.ok_or(Error::OutOfDeviceMemory)?)
            .push_next(&mut export)
            .push_next(&mut flags)
            .push_next(&mut dedicated);
        // SAFETY: the caller has checked that the device exports this type of handle.
        let memory = unsafe { self.vk.allocate_memory(&info, None) }?;
        let allocation = whole(block.own(memory))?;
        let info = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(handle_type);
        // SAFETY: the memory was made for this, and the descriptor is new.
        let descriptor = unsafe { Descriptor::adopt(self.descriptors().get_memory_fd(&info)?) };
        Ok((allocation, Export { descriptor, size: requirements.size, is_dedicated }))
    }

    /// A buffer with no memory yet. The last result names it if it must have its memory to itself.
    fn external_block(
        &'static self,
        handle: MemoryHandle,
        size: u64,
    ) -> Result<(Block, vk::MemoryRequirements, vk::MemoryDedicatedAllocateInfo<'static>)> {
        let mut external =
            vk::ExternalMemoryBufferCreateInfo::default().handle_types(handle.flag());
        let info = vk::BufferCreateInfo::default().size(size).push_next(&mut external);
        let (block, requirements) = Block::unbound(self, Heap::Device, info)?;
        let features = self.device.probe.external_buffers(self.device.instance(), handle.flag());
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default();
        if features.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY) {
            dedicated.buffer = block.buffer;
        }
        Ok((block, requirements, dedicated))
    }

    fn allowed_types(&self, bits: u32) -> impl Iterator<Item = u32> {
        let all = self.types[Heap::Device as usize].iter().copied();
        all.filter(move |index| bits & (1 << index) != 0)
    }

    /// After a refusal the driver takes its heap for full, until it sees some of it freed.
    fn ballast(&self, memory_types: u32) -> Vec<Ballast<'_>> {
        let allocate = |memory_type| {
            let info = allocation_info(BALLAST_BYTES, memory_type);
            // SAFETY: the type is one of the device's.
            Some(Ballast(self.vk, unsafe { self.vk.allocate_memory(&info, None) }.ok()?))
        };
        let is_wanted = self.device.has(RuntimeQuirks::FRAGILE_IMPORTS);
        self.allowed_types(memory_types).filter(|_| is_wanted).filter_map(allocate).collect()
    }

    /// OpenCL does not say which type of memory an opaque descriptor has, so each is tried, best first.
    /// The object will reach the first `used` bytes.
    pub(super) fn import_descriptor(
        &self,
        external: &ExternalMemory,
        used: u64,
        mut requirements: vk::MemoryRequirements,
        dedicated: vk::MemoryDedicatedAllocateInfo,
        has_address: bool,
    ) -> Result<vk::DeviceMemory> {
        let ExternalMemory { handle, descriptor } = external;
        let refuse = |reason: &str| Err(Error::BadDescriptor(reason.into()));
        // A driver that runs on the CPU reads and maps whatever it is given, and may hang or crash.
        match descriptor.kind() {
            Kind::Memory(size) if size < used => return refuse("its memory is too small"),
            Kind::Memory(_) => {}
            Kind::Object if !self.device.probe.is_cpu() => {}
            _ => return refuse("it does not lead to memory"),
        }
        if *handle == MemoryHandle::DmaBuf {
            let (mut answer, number) = (vk::MemoryFdPropertiesKHR::default(), descriptor.number());
            // SAFETY: the device has the extension. A refusal leaves no type.
            let _ = unsafe {
                self.descriptors().get_memory_fd_properties(handle.flag(), number, &mut answer)
            };
            requirements.memory_type_bits &= answer.memory_type_bits;
        }
        let import = |memory_type, number| {
            let mut import =
                vk::ImportMemoryFdInfoKHR::default().handle_type(handle.flag()).fd(number);
            let (mut flags, mut dedicated) = (vk::MemoryAllocateFlagsInfo::default(), dedicated);
            if has_address {
                flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
            }
            let info = allocation_info(requirements.size, memory_type)
                .push_next(&mut import)
                .push_next(&mut flags)
                .push_next(&mut dedicated);
            // SAFETY: the device imports this type of handle, and must refuse one that is foreign.
            unsafe { self.vk.allocate_memory(&info, None) }
        };
        let _ballast = self.ballast(requirements.memory_type_bits);
        for memory_type in self.allowed_types(requirements.memory_type_bits) {
            if let Ok(memory) = descriptor.lend(|number| import(memory_type, number))? {
                return Ok(memory);
            }
        }
        refuse("the Vulkan driver cannot import it with this size")
    }
}

fn whole(block: Result<Block>) -> Result<Allocation> {
    Ok(Allocation { block: Arc::new(block?), offset: 0, slot_size: None, hazard: Hazard::unique() })
}
