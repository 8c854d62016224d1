//! Pixels that live in a `VkImage` on each device that uses them.

use std::sync::Arc;

use ash::vk::{self, ImageUsageFlags as Usage};
use parking_lot::Mutex;
use vkcl_ir::ImageDim;

use super::copy::{self, Place};
use super::shape::{Subresource, in_bytes};
use super::{Format, Pixels, Shape, support};
use crate::{
    Command, Device, DeviceImage, Direction, Error, Gpu, Hazard, HostRegion, Layout, Residency,
    Resource, Result,
};

pub(super) struct Texels {
    shape: Shape,
    format: Format,
    pub hazard: Hazard,
    residency: Residency,
    images: Mutex<Vec<(&'static Device, Arc<DeviceImage>)>>,
}

impl Texels {
    pub(super) fn new(shape: Shape, format: Format) -> Arc<Self> {
        let (residency, images) = Default::default();
        Arc::new(Self { shape, format, hazard: Hazard::unique(), residency, images })
    }

    /// The image on a device where it has been allocated.
    pub(super) fn handle(&self, gpu: &Gpu) -> vk::Image {
        let images = self.images.lock();
        let found = images.iter().find(|(device, _)| *device == gpu.device);
        found.expect("a command's images are allocated before it is recorded").1.handle
    }

    pub(super) fn place(&self, gpu: &Gpu, origin: Pixels) -> Place {
        Place::Image { handle: self.handle(gpu), hazard: self.hazard, dim: self.shape.dim, origin }
    }

    /// Reads or writes the region at `origin`. The command holds `keep` until it is complete.
    pub(super) fn transfer(
        self: Arc<Self>,
        direction: Direction,
        origin: Pixels,
        host: HostRegion,
        keep: impl Send + Sync + 'static,
    ) -> Command {
        let element = self.format.element_size();
        let in_pixels = move |[bytes, rows, slices]: [u64; 3]| [bytes / element, rows, slices];
        Command::staged(direction, host, element, move |recorder, chunk| {
            let _alive = &keep;
            let image = self.place(recorder.gpu, origin).advanced(in_pixels(chunk.origin), element);
            let staging = Place::Linear(chunk.staging, Layout::packed(0, chunk.extent));
            let (from, to) = match direction {
                Direction::ToDevice => (staging, image),
                Direction::ToHost => (image, staging),
            };
            copy::record(recorder, from, to, in_pixels(chunk.extent), element)
        })
    }

    fn create(&self, gpu: &'static Gpu) -> Result<Arc<DeviceImage>> {
        let format = self.format.stored();
        let whole = Subresource::new(self.shape.dim, [0; 3], self.shape.size);
        let mut usage = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        if support::has(gpu.device, format, vk::FormatFeatureFlags::STORAGE_IMAGE) {
            usage |= Usage::STORAGE;
        }
        let mut info = vk::ImageCreateInfo::default()
            .image_type(image_type(self.shape.dim))
            .format(format)
            .extent(whole.extent)
            .array_layers(whole.layers.layer_count)
            .mip_levels(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        // An sRGB image may be made over any 2D image of this format.
        let views = [vk::Format::R8G8B8A8_UNORM, vk::Format::R8G8B8A8_SRGB];
        let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&views);
        if format == views[0] && (self.format.order.is_srgb() || self.shape.dim == ImageDim::Plane)
        {
            info = info.flags(vk::ImageCreateFlags::MUTABLE_FORMAT).push_next(&mut list);
        }
        self.check_size(gpu.device, &info)?;
        gpu.create_image(&info)
    }

    /// An image within every limit on its sides may still be too large as a whole.
    fn check_size(&self, device: &Device, info: &vk::ImageCreateInfo) -> Result<()> {
        // SAFETY: the physical device is the instance's, and `info` holds Vulkan 1.0 values.
        let limits = unsafe {
            device.instance().get_physical_device_image_format_properties(
                device.physical(),
                info.format,
                info.image_type,
                info.tiling,
                info.usage,
                info.flags,
            )
        }?;
        let most = limits.max_resource_size.min(device.properties().max_allocation);
        if self.packed_size() > most { Err(Error::OutOfDeviceMemory) } else { Ok(()) }
    }
}

fn image_type(dim: ImageDim) -> vk::ImageType {
    match dim {
        ImageDim::Line | ImageDim::LineArray | ImageDim::Buffer => vk::ImageType::TYPE_1D,
        ImageDim::Plane | ImageDim::PlaneArray => vk::ImageType::TYPE_2D,
        ImageDim::Volume => vk::ImageType::TYPE_3D,
    }
}

impl Resource for Texels {
    fn residency(&self) -> &Residency {
        &self.residency
    }

    fn allocate(&self, gpu: &'static Gpu) -> Result<()> {
        let is_here = |(device, _): &(&Device, _)| *device == gpu.device;
        if !self.images.lock().iter().any(is_here) {
            // Creating takes the recorder's lock, under which `handle` takes ours.
            let image = self.create(gpu)?;
            // If another thread got here first its image is the one in use, and this is a spare.
            self.images.lock().push((gpu.device, image));
        }
        Ok(())
    }

    fn packed_size(&self) -> u64 {
        self.shape.size.iter().product::<u64>() * self.format.element_size()
    }

    unsafe fn transfer_all(self: Arc<Self>, direction: Direction, host: *mut u8) -> Command {
        let extent = in_bytes(self.shape.size, self.format.element_size());
        // SAFETY: the caller promises `packed_size` bytes, which is what this region covers.
        let host = unsafe { HostRegion::new(host, Layout::packed(0, extent), extent) };
        self.transfer(direction, [0; 3], host, ())
    }
}
