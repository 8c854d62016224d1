//! Images as kernel arguments: their views, and what a launch does before and after.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use vkcl_compiler::{ArgUse, Binding, BindingKind};
use vkcl_compiler::{ImageAccess, ImageDim, ImageField};

use super::copy::{self, Place, WHOLE_IMAGE, one_level};
use super::format::IDENTITY;
use super::shape::in_bytes;
use super::texels::Texels;
use super::{Inner, Pixels, Store, sampler, state};
use crate::transfer::Transfer;
use crate::{
    BoundImage, Buffer, Claim, Descriptor, Device, Direction, Error, Gpu, Hazard, Layout, Recorder,
    Resource, ResourceState, Result, Usage, Use,
};

/// A view of an image on one device.
pub(super) struct View {
    gpu: &'static Gpu,
    kind: ViewKind,
    descriptor: Descriptor,
    _claim: Claim,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ViewKind {
    Sampled,
    /// Only the first of several mip levels, as Vulkan demands for unnormalized coordinates.
    SampledBase,
    /// One mip level.
    Storage(u32),
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: launches keep the image alive, so none is using its views any more.
        unsafe {
            match self.descriptor {
                Descriptor::Image(info) => self.gpu.vk.destroy_image_view(info.image_view, None),
                Descriptor::Texel(view) => self.gpu.vk.destroy_buffer_view(view, None),
            }
        }
    }
}

impl Inner {
    pub(super) fn use_region(&self, usage: Usage, origin: Pixels, region: Pixels) -> Use {
        let bytes = |pixels| in_bytes(pixels, self.format.element_size());
        match &self.store {
            Store::Buffer { buffer, .. } => {
                buffer.use_rect(usage, self.layout.advanced(bytes(origin)), bytes(region))
            }
            Store::Texels { texels, .. } => {
                let level = Layout::packed(self.layout.offset, bytes(self.shape.size));
                Use::rect(texels.clone(), usage, level.advanced(bytes(origin)), bytes(region))
            }
        }
    }

    pub(super) fn use_whole(&self, usage: Usage) -> Use {
        match &self.store {
            Store::Buffer { .. } => self.use_region(usage, [0; 3], self.shape.size),
            Store::Texels { texels, .. } => {
                Use::range(texels.clone(), usage, 0..texels.packed_size())
            }
        }
    }

    pub(super) fn levels(&self) -> u32 {
        match &self.store {
            Store::Texels { texels, .. } => texels.description.levels,
            Store::Buffer { .. } => 1,
        }
    }

    /// The view's descriptor, with no sampler.
    fn view(&self, gpu: &'static Gpu, kind: ViewKind) -> Result<Descriptor> {
        let mut views = self.views.lock();
        let is_wanted = |view: &&View| view.gpu == gpu && view.kind == kind;
        if let Some(view) = views.iter().find(is_wanted) {
            return Ok(view.descriptor);
        }
        let is_storage = matches!(kind, ViewKind::Storage(_));
        let access = if is_storage { ImageAccess::WriteOnly } else { ImageAccess::ReadOnly };
        if !self.format.is_supported(gpu.device, self.shape.dim, access) {
            let reason = format!("the device has no {access} images of {:?}", self.format);
            return Err(Error::OutOfResources(reason));
        }
        let descriptor = match &self.store {
            Store::Texels { texels, .. } | Store::Buffer { shadow: Some(texels), .. } => {
                self.create_image_view(gpu, texels, kind)?
            }
            Store::Buffer { buffer, shadow: None } => self.create_buffer_view(gpu, buffer)?,
        };
        views.push(View { gpu, kind, descriptor, _claim: gpu.logical.objects.clone() });
        Ok(descriptor)
    }

    fn create_image_view(&self, gpu: &Gpu, texels: &Texels, kind: ViewKind) -> Result<Descriptor> {
        let range = match kind {
            ViewKind::Sampled => WHOLE_IMAGE,
            ViewKind::SampledBase => one_level(0),
            ViewKind::Storage(level) => one_level(level),
        };
        let (format, swizzle, usage) = if let ViewKind::Storage(_) = kind {
            (self.format.stored(), IDENTITY, vk::ImageUsageFlags::STORAGE)
        } else {
            (self.format.sampled(), self.format.order.to_colour(), vk::ImageUsageFlags::SAMPLED)
        };
        let first = vk::ComponentSwizzle::R.as_raw();
        let [r, g, b, a] =
            swizzle.map(|lane| vk::ComponentSwizzle::from_raw(first + i32::from(lane)));
        let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let info = vk::ImageViewCreateInfo::default()
            .image(texels.handle(gpu))
            .view_type(view_type(self.shape.dim))
            .format(format)
            .components(vk::ComponentMapping { r, g, b, a })
            .subresource_range(range)
            .push_next(&mut usage);
        // SAFETY: the image has this usage, and this format is among its view formats.
        let view = unsafe { gpu.vk.create_image_view(&info, None) }?;
        let info = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
        Ok(Descriptor::Image(info.image_view(view)))
    }

    fn create_buffer_view(&self, gpu: &'static Gpu, buffer: &Buffer) -> Result<Descriptor> {
        let span = buffer.span(gpu)?;
        let info = vk::BufferViewCreateInfo::default()
            .buffer(span.buffer)
            .format(self.format.viewed(gpu.device, self.shape.dim).stored())
            .offset(span.offset)
            .range(self.shape.size[0] * self.format.element_size());
        // SAFETY: the range lies in the buffer, and every buffer's offset suits a texel view.
        Ok(Descriptor::Texel(unsafe { gpu.vk.create_buffer_view(&info, None) }?))
    }

    /// The buffer that it is made from and its shadow, if those are apart on a device.
    fn shadowed(&self, gpu: &Gpu) -> Option<(&Buffer, &Texels)> {
        let Store::Buffer { buffer, shadow: Some(shadow) } = &self.store else { return None };
        (!shadow.is_alias(gpu)).then_some((buffer, shadow))
    }

    /// Copies the pixels of an image that is made from a buffer to its shadow, or back.
    fn synchronize_shadow(&self, recorder: &mut Recorder, to_shadow: bool) -> Result<()> {
        let Some((buffer, shadow)) = self.shadowed(recorder.gpu) else { return Ok(()) };
        let linear = Place::Linear(buffer.span(recorder.gpu)?, self.layout);
        let tiled = shadow.place(recorder.gpu, 0, [0; 3]).with_hazard(buffer.hazard());
        let (from, to) = if to_shadow { (linear, tiled) } else { (tiled, linear) };
        copy::record(recorder, from, to, self.shape.size, self.format.element_size())
    }
}

fn view_type(dim: ImageDim) -> vk::ImageViewType {
    match dim {
        ImageDim::Line | ImageDim::Buffer => vk::ImageViewType::TYPE_1D,
        ImageDim::LineArray => vk::ImageViewType::TYPE_1D_ARRAY,
        ImageDim::Plane => vk::ImageViewType::TYPE_2D,
        ImageDim::PlaneArray => vk::ImageViewType::TYPE_2D_ARRAY,
        ImageDim::Volume => vk::ImageViewType::TYPE_3D,
    }
}

impl BoundImage for Inner {
    fn use_all(self: Arc<Self>, usage: Usage) -> Use {
        let mut used = self.use_whole(usage);
        if let Store::Buffer { shadow: Some(_), .. } = self.store {
            used.resource = self;
        }
        used
    }

    /// A shadow counts as a part of its buffer, which it may well be.
    fn hazard(&self) -> Hazard {
        match &self.store {
            Store::Texels { texels, .. } => texels.hazard,
            Store::Buffer { buffer, .. } => buffer.hazard(),
        }
    }

    fn has_shadow(&self) -> bool {
        matches!(self.store, Store::Buffer { shadow: Some(_), .. })
    }

    fn state(&self, device: &'static Device, access: ImageAccess) -> u32 {
        state::state(device, self.shape.dim, self.format, self.levels(), access)
    }

    fn field(&self, field: ImageField) -> u32 {
        let size = match field {
            ImageField::ChannelOrder => return self.format.order as u32,
            ImageField::ChannelType => return self.format.data as u32,
            ImageField::Width => Some(self.shape.size[0]),
            ImageField::Height => self.shape.height(),
            ImageField::Depth => self.shape.depth(),
            ImageField::ArraySize => self.shape.layers(),
            ImageField::Levels => return self.levels(),
            ImageField::State => None,
        };
        size.unwrap_or(0) as u32
    }

    fn descriptor(&self, gpu: &'static Gpu, binding: &Binding) -> Result<Descriptor> {
        let kind = match binding.kind {
            BindingKind::Storage => ViewKind::Storage(binding.level.min(self.levels() - 1)),
            BindingKind::Sampled(bits) if bits & sampler::NORMALIZED == 0 && self.levels() > 1 => {
                ViewKind::SampledBase
            }
            _ => ViewKind::Sampled,
        };
        Ok(match (self.view(gpu, kind)?, binding.kind) {
            (Descriptor::Image(info), BindingKind::Sampled(bits)) => {
                Descriptor::Image(info.sampler(sampler::linear(gpu, bits)?))
            }
            (descriptor, _) => descriptor,
        })
    }

    fn before_launch(&self, recorder: &mut Recorder, usage: ArgUse, is_alone: bool) -> Result<()> {
        // A kernel that only writes may leave pixels alone, and those are copied back too.
        let needed = self.shadowed(recorder.gpu).filter(|_| !usage.is_empty());
        let Some((buffer, shadow)) = needed else { return Ok(()) };
        // Each device has a shadow of its own, and work that is replayed finds it in any state.
        let is_tracked = is_alone && buffer.has_one_device() && !recorder.is_replayed();
        let version = self.data.state().version().filter(|_| is_tracked);
        let own_writes = u64::from(usage.contains(ArgUse::WRITE));
        let copied = shadow.copied.lock().take();
        if copied.zip(version).is_none_or(|(copied, now)| now - copied > own_writes) {
            self.synchronize_shadow(recorder, true)?;
        }
        *shadow.copied.lock() = version;
        Ok(())
    }

    fn after_launch(&self, recorder: &mut Recorder, usage: ArgUse) -> Result<()> {
        if usage.contains(ArgUse::WRITE) {
            self.synchronize_shadow(recorder, false)?;
        }
        Ok(())
    }
}

/// The image's data, which on a device that launches with it also has room for the shadow.
impl Resource for Inner {
    fn state(&self) -> &ResourceState {
        self.data.state()
    }

    fn allocate(&self, gpu: &'static Gpu) -> Result<()> {
        self.data.allocate(gpu)?;
        let Store::Buffer { shadow: Some(shadow), .. } = &self.store else { return Ok(()) };
        shadow.allocate(gpu)
    }

    fn packed_size(&self) -> u64 {
        self.data.packed_size()
    }

    fn migration_unit(&self, range: &Range<u64>) -> Range<u64> {
        self.data.migration_unit(range)
    }

    unsafe fn transfer_unit(
        self: Arc<Self>,
        direction: Direction,
        unit: Range<u64>,
        host: *mut u8,
    ) -> Arc<Transfer> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.data.clone().transfer_unit(direction, unit, host) }
    }
}
