//! A `VkImage` and its memory.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::vulkan::AllocationScheme::GpuAllocatorManaged;

use super::block::Block;
use super::{Allocation, ExternalMemory, Heap, Memory};
use crate::{Claim, Result, exit};

/// An image in the `GENERAL` layout, which it never leaves.
pub(crate) struct DeviceImage {
    pub handle: vk::Image,
    owner: &'static Memory,
    backing: Backing,
    is_linear: bool,
    _claim: Claim,
}

#[derive(Default)]
enum Backing {
    #[default]
    Unbound,
    Allocated(gpu_allocator::vulkan::Allocation),
    Imported(vk::DeviceMemory),
    Aliased {
        _block: Arc<Block>,
    },
}

impl DeviceImage {
    /// It is in the description's initial layout, until the caller has recorded its transition.
    pub fn new(owner: &'static Memory, info: &vk::ImageCreateInfo) -> Result<Self> {
        let _call = exit::DriverCall::brief();
        let (image, requirements, _) = Self::unbound(owner, info)?;
        let allocation =
            owner.take(Heap::Device, requirements, image.is_linear, GpuAllocatorManaged)?;
        // SAFETY: the memory is used only within the allocation.
        let place = (unsafe { allocation.memory() }, allocation.offset());
        image.bind(Backing::Allocated(allocation), place)
    }

    /// An image at the start of external memory, whose pixels take `size` bytes.
    pub fn import(
        owner: &'static Memory,
        info: vk::ImageCreateInfo,
        external: &ExternalMemory,
        size: u64,
    ) -> Result<Self> {
        let _call = exit::DriverCall::brief();
        let mut handles =
            vk::ExternalMemoryImageCreateInfo::default().handle_types(external.handle.flag());
        let (image, requirements, is_dedicated) =
            Self::unbound(owner, &info.push_next(&mut handles))?;
        let dedicated = vk::MemoryDedicatedAllocateInfo::default().image(if is_dedicated {
            image.handle
        } else {
            vk::Image::null()
        });
        let memory = owner.import_descriptor(external, size, requirements, dedicated, false)?;
        image.bind(Backing::Imported(memory), (memory, 0))
    }

    /// A linear image whose first pixel is at `offset` in a buffer's memory, if the device can put
    /// one there and its layout `suits`.
    pub fn alias(
        buffer: &Allocation,
        offset: u64,
        info: &vk::ImageCreateInfo,
        suits: impl FnOnce(vk::SubresourceLayout) -> bool,
    ) -> Option<Self> {
        let (_call, block) = (exit::DriverCall::brief(), buffer.block.clone());
        let (image, requirements, is_dedicated) = Self::unbound(block.owner, info).ok()?;
        let layout = image.linear_layout();
        let place = block.room_for(buffer.offset + offset, requirements)?;
        let is_possible = !is_dedicated && layout.offset == 0 && suits(layout);
        is_possible.then(|| image.bind(Backing::Aliased { _block: block }, place).ok())?
    }

    /// The last result says whether it must have its memory to itself.
    fn unbound(
        owner: &'static Memory,
        info: &vk::ImageCreateInfo,
    ) -> Result<(Self, vk::MemoryRequirements, bool)> {
        // SAFETY: the caller has checked the description against the device's formats and limits.
        let handle = unsafe { owner.vk.create_image(info, None) }?;
        let is_linear = info.tiling == vk::ImageTiling::LINEAR;
        let mut dedicated = vk::MemoryDedicatedRequirements::default();
        let mut answer = vk::MemoryRequirements2::default().push_next(&mut dedicated);
        let query = vk::ImageMemoryRequirementsInfo2::default().image(handle);
        // SAFETY: the image was just created.
        unsafe { owner.vk.get_image_memory_requirements2(&query, &mut answer) };
        let (backing, _claim) = (Backing::Unbound, owner.logical.objects.clone());
        let image = Self { handle, owner, backing, is_linear, _claim };
        Ok((image, answer.memory_requirements, dedicated.requires_dedicated_allocation != 0))
    }

    fn bind(mut self, backing: Backing, (memory, offset): (vk::DeviceMemory, u64)) -> Result<Self> {
        self.backing = backing;
        // SAFETY: the memory meets the image's requirements.
        unsafe { self.owner.vk.bind_image_memory(self.handle, memory, offset) }?;
        Ok(self)
    }

    /// Whether it lies in a buffer's memory.
    pub fn is_alias(&self) -> bool {
        matches!(self.backing, Backing::Aliased { .. })
    }

    fn linear_layout(&self) -> vk::SubresourceLayout {
        let first = vk::ImageSubresource::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        // SAFETY: the image is linear, and every image has this subresource.
        unsafe { self.owner.vk.get_image_subresource_layout(self.handle, first) }
    }

    /// Where the host sees an image that has linear tiling. The offset is an address.
    pub fn host_layout(&self) -> Option<vk::SubresourceLayout> {
        let Backing::Allocated(memory) = &self.backing else { return None };
        let is_coherent =
            memory.memory_properties().contains(vk::MemoryPropertyFlags::HOST_COHERENT);
        let start = memory.mapped_ptr().filter(|_| self.is_linear && is_coherent)?;
        let layout = self.linear_layout();
        Some(layout.offset(layout.offset + start.as_ptr().expose_provenance() as u64))
    }
}

impl Drop for DeviceImage {
    fn drop(&mut self) {
        let Some(_call) = exit::DriverCall::to_destroy() else { return };
        // SAFETY: work that uses an image keeps it alive.
        unsafe { self.owner.vk.destroy_image(self.handle, None) };
        match std::mem::take(&mut self.backing) {
            Backing::Unbound | Backing::Aliased { .. } => {}
            Backing::Allocated(allocation) => self.owner.give_back(allocation),
            // SAFETY: as above.
            Backing::Imported(memory) => unsafe { self.owner.vk.free_memory(memory, None) },
        }
    }
}
