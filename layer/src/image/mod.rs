//! Images and samplers.
//!
//! An image's pixels are in a `VkImage` of its own, or in the buffer that it was made from. Kernels
//! see a 1D buffer image through a texel view, and other types through a *shadow* `VkImage`. That
//! lies in the buffer's memory if the device would give it the same pitches. Otherwise it is copied
//! from the buffer before a launch if that has been written, and back after a launch that writes.
//! All other commands go to the buffer itself.

mod binding;
mod commands;
mod copy;
mod description;
mod format;
mod pixel;
mod sampler;
mod shape;
mod state;
mod support;
mod texels;

use std::sync::Arc;

use vkcl_compiler::ImageDim;

use self::binding::View;
pub use self::commands::Mapping;
use self::description::Description;
pub use self::format::{ChannelOrder, ChannelType, Format};
pub use self::sampler::{Addressing, Sampler};
pub use self::shape::{Pixels, Shape};
pub use self::support::ImageLimits;
use self::texels::Texels;
use crate::lock::{Mutex, Views};
use crate::memory::Mirror;
use crate::{
    Buffer, Contents, Context, Destructors, Device, Direction, ExternalMemory, ImageArgument,
    Layout, Resource, Result,
};

/// An image. Commands keep what they use alive.
#[derive(Clone)]
pub struct Image(Arc<Inner>);

/// Fields are dropped in order: the views and the callbacks before the memory that they concern.
struct Inner {
    shape: Shape,
    format: Format,
    /// The mip level that commands work on. The shape and the layout are that level's.
    level: u32,
    /// How the pixels lie in host memory, or in the buffer.
    layout: Layout,
    views: Mutex<Vec<View>, Views>,
    destructors: Destructors,
    store: Store,
    /// What in the store moves from device to device.
    data: Arc<dyn Resource>,
    /// The image that this one was made from, whose destructors must run after this one's.
    _parent: Option<Image>,
}

#[derive(Clone)]
enum Store {
    /// A map appears in `mirror`, which may be the `VkImage`'s own memory.
    Texels {
        texels: Arc<Texels>,
        mirror: Arc<Mirror>,
        is_in_place: bool,
    },
    Buffer {
        buffer: Buffer,
        shadow: Option<Arc<Texels>>,
    },
}

impl Image {
    /// Makes an image with memory of its own. A region in `contents` covers the whole image, and
    /// its pitches become the image's. Only an image of one mip level can have one.
    pub fn new(
        context: &Context,
        shape: Shape,
        format: Format,
        levels: u32,
        contents: Contents,
    ) -> Result<Self> {
        let host = match contents {
            Contents::Undefined => None,
            Contents::Copy(host) | Contents::Use(host) => Some(host),
        };
        let extent = shape::in_bytes(shape.size, format.element_size());
        let layout =
            host.map_or(Layout::packed(0, extent), |host| Layout { offset: 0, ..host.layout });
        let texels = Texels::new(Description { shape, format, levels }, None);
        let mut mapped = None;
        if let [only] = context.gpus() {
            texels.allocate(only)?;
            mapped = texels.mapped(only).filter(|&it| Layout { offset: 0, ..it } == layout);
        }
        let (mirror, is_in_place) = match (contents, mapped) {
            (Contents::Use(host), _) => (Mirror::applications(host.layout.offset), false),
            (_, Some(mapped)) => (Mirror::borrowed(mapped.offset), true),
            _ => (Mirror::owned(context.gpus()[0].memory, size(&texels, layout)), false),
        };
        let store = Store::Texels { texels, mirror: Arc::new(mirror), is_in_place };
        let image = Self::with_store(shape, format, 0, layout, store, None);
        if let Some(host) = host {
            image.transfer(Direction::ToDevice, [0; 3], host).run_at_creation(context)?;
        }
        Ok(image)
    }

    /// Makes an image whose pixels lie in a buffer. The row pitch is a whole number of pixels, and
    /// the slice pitch a whole number of rows.
    pub fn from_buffer(buffer: &Buffer, shape: Shape, format: Format, layout: Layout) -> Self {
        let (description, original) = (Description { shape, format, levels: 1 }, buffer.clone());
        let shadow = || Texels::new(description, Some((original, layout)));
        let shadow = (shape.dim != ImageDim::Buffer).then(shadow);
        let store = Store::Buffer { buffer: buffer.clone(), shadow };
        Self::with_store(shape, format, 0, layout, store, None)
    }

    /// Makes an image of external memory that holds a Vulkan image with the device's usual tiling, for some
    /// devices of the context. Any other gets a copy when it uses the image.
    pub fn import(
        context: &Context,
        devices: &[&'static Device],
        external: &ExternalMemory,
        (shape, format, levels): (Shape, Format, u32),
    ) -> Result<Self> {
        let texels = Texels::new(Description { shape, format, levels }, None);
        devices.iter().try_for_each(|device| texels.import(context.gpu(device), external))?;
        let layout = Layout::packed(0, shape::in_bytes(shape.size, format.element_size()));
        let mirror = Arc::new(Mirror::owned(context.gpus()[0].memory, texels.packed_size()));
        let store = Store::Texels { texels, mirror, is_in_place: false };
        Ok(Self::with_store(shape, format, 0, layout, store, None))
    }

    /// One of its mip levels, for use in a command.
    pub fn level(&self, level: u32) -> Self {
        let (Store::Texels { texels, .. }, 1..) = (&self.0.store, level) else {
            return self.clone();
        };
        let (shape, format, store) =
            (self.shape().level(level), self.format(), self.0.store.clone());
        let extent = shape::in_bytes(shape.size, format.element_size());
        let layout = Layout::packed(texels.description.level_offset(level), extent);
        Self::with_store(shape, format, level, layout, store, Some(self.clone()))
    }

    /// How many mip levels it has.
    pub fn levels(&self) -> u32 {
        self.0.levels()
    }

    /// Makes an image that sees this one's pixels in an order that [`ChannelOrder::can_view`] its own.
    pub fn with_order(&self, order: ChannelOrder) -> Self {
        let (format, store) = (Format { order, ..self.format() }, self.0.store.clone());
        Self::with_store(self.shape(), format, 0, self.layout(), store, Some(self.clone()))
    }

    fn with_store(
        shape: Shape,
        format: Format,
        level: u32,
        layout: Layout,
        store: Store,
        parent: Option<Self>,
    ) -> Self {
        let data = match &store {
            Store::Texels { texels, .. } => texels.clone(),
            Store::Buffer { buffer, .. } => buffer.resource(),
        };
        let (views, destructors) = Default::default();
        Self(Arc::new(Inner {
            shape,
            format,
            level,
            layout,
            views,
            store,
            data,
            destructors,
            _parent: parent,
        }))
    }

    /// Its type and size.
    pub fn shape(&self) -> Shape {
        self.0.shape
    }

    /// Its format.
    pub fn format(&self) -> Format {
        self.0.format
    }

    /// Its pitches, in host memory or in its buffer. The layers of a 1D array count as rows, and an
    /// image with no third axis as one slice.
    pub fn layout(&self) -> Layout {
        self.0.layout
    }

    /// The bytes that it covers with those pitches.
    pub fn size(&self) -> u64 {
        match &self.0.store {
            Store::Texels { texels, .. } => size(texels, self.layout()),
            Store::Buffer { .. } => self.layout().slice_pitch * self.shape().size[2],
        }
    }

    pub(crate) fn resource(&self) -> Arc<dyn Resource> {
        self.0.data.clone()
    }

    /// The image as a kernel argument.
    pub fn argument(&self) -> ImageArgument {
        ImageArgument(self.0.clone())
    }

    /// Runs `callback` when every clone and command is gone; the last one added runs first.
    pub fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.destructors.push(callback);
    }
}

/// The bytes that pixels take in host memory, if the first level has this layout.
fn size(texels: &Texels, layout: Layout) -> u64 {
    (layout.slice_pitch * texels.description.shape.size[2]).max(texels.packed_size())
}
