//! Images and samplers.

mod copy;
mod create;
mod descriptor;
mod info;
mod requirements;
mod sampler;
mod transfer;

use std::ops::Deref;

use opencl_sys::*;
use vkcl_compiler::{ImageAccess, ImageDim};
use vkcl_layer::image::{self as layer, ImageLimits, Pixels};
use vkcl_layer::{Command, ImageArgument};

use crate::abi::{Handle, In, Ref, Result, ensure};
use crate::device::Device;
use crate::memory::Mem;
use crate::queue::Queue;
pub use copy::*;
pub use create::*;
pub use info::*;
pub use requirements::*;
pub use sampler::*;
pub use transfer::*;

const TYPES: [(cl_mem_object_type, ImageDim); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageDim::Line),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageDim::Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageDim::LineArray),
    (CL_MEM_OBJECT_IMAGE2D, ImageDim::Plane),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageDim::PlaneArray),
    (CL_MEM_OBJECT_IMAGE3D, ImageDim::Volume),
];

fn dim_of(object_type: cl_mem_object_type) -> Option<ImageDim> {
    TYPES.into_iter().find_map(|(code, dim)| (code == object_type).then_some(dim))
}

/// Whether images of a type have a slice pitch.
fn has_slices(dim: ImageDim) -> bool {
    matches!(dim, ImageDim::LineArray | ImageDim::PlaneArray | ImageDim::Volume)
}

pub struct Image {
    layer: layer::Image,
    /// The layer knows the layers of a 1D array as rows, and so not this.
    row_pitch: usize,
}

impl Image {
    /// `CL_MEM_SIZE`
    pub fn size(&self) -> usize {
        self.layer.size() as usize
    }

    /// `CL_MEM_TYPE`
    pub fn object_type(&self) -> cl_mem_object_type {
        TYPES.into_iter().find(|&(_, dim)| dim == self.dim()).map_or(0, |(code, _)| code)
    }

    pub fn dim(&self) -> ImageDim {
        self.layer.shape().dim
    }

    pub fn on_destroy(&self, callback: impl FnOnce() + Send + 'static) {
        self.layer.on_destroy(callback);
    }

    /// Has the image moved to the queue's device before `command` runs.
    pub fn migrate(&self, command: Command) -> Command {
        self.layer.migrate_for(command)
    }

    /// The image as an argument of a launch on `device`.
    pub fn argument(&self, device: &Device) -> Result<ImageArgument> {
        self.check_device(device, "an image argument")?;
        Ok(self.layer.argument())
    }

    /// `CL_IMAGE_SLICE_PITCH`
    fn slice_pitch(&self) -> usize {
        match self.dim() {
            ImageDim::LineArray => self.layer.layout().row_pitch as usize,
            dim if has_slices(dim) => self.layer.layout().slice_pitch as usize,
            _ => 0,
        }
    }

    /// An image can be made as long as one device of its context can use it.
    fn check_device(&self, device: &Device, argument: &str) -> Result {
        let (shape, format) = (self.layer.shape(), self.layer.format());
        ensure!(
            ImageLimits::of(device.layer).allow(shape),
            CL_INVALID_IMAGE_SIZE,
            "{argument} is too large for the queue's device"
        );
        ensure!(
            format.is_supported(device.layer, shape.dim, ImageAccess::ReadOnly),
            CL_IMAGE_FORMAT_NOT_SUPPORTED,
            "the queue's device lacks the format of {argument}"
        );
        Ok(())
    }
}

/// An image that a command of some queue may use, with the name of its parameter.
struct Operand {
    mem: Ref<Mem>,
    layer: layer::Image,
    name: &'static str,
}

impl Deref for Operand {
    type Target = Mem;

    fn deref(&self) -> &Mem {
        &self.mem
    }
}

impl Operand {
    fn new(queue: &Queue, handle: Handle<Mem>, name: &'static str) -> Result<Self> {
        let mem = queue.context.member(handle, name)?;
        let image = mem.image(name)?;
        image.check_device(&queue.device, name)?;
        Ok(Self { layer: image.layer.clone(), mem, name })
    }

    /// Reads an origin, and checks that the region there lies inside. The axes that an image lacks
    /// are one pixel long, so on those this asks for an origin of 0 and a region of 1.
    fn origin(&self, origin: Triple, argument: &str, region: Pixels) -> Result<Pixels> {
        let (origin, size) = (origin.require(argument)?.map(|n| n as u64), self.layer.shape().size);
        let fits = |axis: usize| {
            origin[axis].checked_add(region[axis]).is_some_and(|end| end <= size[axis])
        };
        ensure!(
            (0..3).all(fits),
            CL_INVALID_VALUE,
            "region {region:?} at {argument} {origin:?} does not fit in {}, whose region is {size:?}",
            self.name
        );
        Ok(origin)
    }
}

/// An `origin` or `region` parameter.
type Triple = In<[usize; 3]>;

fn read_region(region: Triple) -> Result<Pixels> {
    let region = region.require("region")?;
    ensure!(!region.contains(&0), CL_INVALID_VALUE, "region is {region:?}, which has a 0");
    Ok(region.map(|n| n as u64))
}
