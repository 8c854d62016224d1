//! A `VkImage` and its memory.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::vulkan::Allocation;

use super::Heap;
use crate::{Gpu, Recorder, Result, exit};

/// An image in the `GENERAL` layout, which it never leaves.
pub(crate) struct DeviceImage {
    pub handle: vk::Image,
    gpu: &'static Gpu,
    memory: Allocation,
}

impl Gpu {
    /// This records the image's one layout transition, so it may not be called while recording.
    pub fn create_image(&'static self, info: &vk::ImageCreateInfo) -> Result<Arc<DeviceImage>> {
        // SAFETY: the caller has checked the description against the device's formats and limits.
        let handle = unsafe { self.vk.create_image(info, None) }?;
        let mut image = DeviceImage { handle, gpu: self, memory: Allocation::default() };
        // SAFETY: the image was just created, and gets memory that meets its requirements.
        unsafe {
            let requirements = self.vk.get_image_memory_requirements(handle);
            let linear = info.tiling == vk::ImageTiling::LINEAR;
            image.memory =
                self.making_room(|| self.memory.take(Heap::Device, requirements, linear))?;
            self.vk.bind_image_memory(handle, image.memory.memory(), image.memory.offset())?;
        }
        let image = Arc::new(image);
        self.record(|recorder| {
            make_general(recorder, handle);
            recorder.keep(image.clone());
            Ok(())
        })?;
        Ok(image)
    }
}

fn make_general(recorder: &Recorder, image: vk::Image) {
    let whole = vk::ImageSubresourceRange::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .level_count(vk::REMAINING_MIP_LEVELS)
        .layer_count(vk::REMAINING_ARRAY_LAYERS);
    let barrier = vk::ImageMemoryBarrier::default()
        .image(image)
        .subresource_range(whole)
        .old_layout(vk::ImageLayout::UNDEFINED)
        .new_layout(vk::ImageLayout::GENERAL)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
    // SAFETY: the command buffer is being recorded, and the image has memory.
    unsafe {
        recorder.gpu.vk.cmd_pipeline_barrier(
            recorder.commands,
            vk::PipelineStageFlags::TOP_OF_PIPE,
            vk::PipelineStageFlags::COMPUTE_SHADER | vk::PipelineStageFlags::TRANSFER,
            vk::DependencyFlags::empty(),
            &[],
            &[],
            &[barrier],
        );
    }
}

impl Drop for DeviceImage {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: work that uses an image keeps it alive.
        unsafe { self.gpu.vk.destroy_image(self.handle, None) };
        self.gpu.memory.give_back(std::mem::take(&mut self.memory));
    }
}
