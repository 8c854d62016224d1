//! Images and samplers.
#![allow(unused)]
use crate::abi::*;
use crate::context::Context;
pub struct Image(vkcl_layer::image::Image);
impl Image {
    pub fn size(&self) -> usize {
        unimplemented!()
    }
    pub fn object_type(&self) -> u32 {
        unimplemented!()
    }
    pub fn dim(&self) -> vkcl_compiler::ImageDim {
        unimplemented!()
    }
    pub fn on_destroy(&self, f: impl FnOnce() + Send + 'static) {
        unimplemented!()
    }
    pub fn migrate(&self, c: vkcl_layer::Command) -> vkcl_layer::Command {
        unimplemented!()
    }
    pub fn argument(&self, d: &crate::device::Device) -> Result<vkcl_layer::ImageArgument> {
        unimplemented!()
    }
}
pub struct Sampler;
impl Sampler {
    pub fn bits(&self) -> u32 {
        unimplemented!()
    }
}
impl Kind for Sampler {
    const NAME: &str = "sampler";
    const INVALID: (i32, &str) = (-41, "CL_INVALID_SAMPLER");
    fn context(_: &Ref<Self>) -> Option<&Ref<Context>> {
        None
    }
}
pub fn create_image(_: u32) -> Result<usize> {
    unimplemented!()
}
pub fn create_image_2d(_: u32) -> Result<usize> {
    unimplemented!()
}
pub fn create_image_3d(_: u32) -> Result<usize> {
    unimplemented!()
}
pub fn create_image_with_properties(_: u32) -> Result<usize> {
    unimplemented!()
}
pub fn create_sampler(_: u32) -> Result<usize> {
    unimplemented!()
}
pub fn create_sampler_with_properties(_: u32) -> Result<usize> {
    unimplemented!()
}
pub fn enqueue_map_image(_: u32) -> Result<usize> {
    unimplemented!()
}
pub fn enqueue_copy_buffer_to_image(_: u32) -> Result {
    unimplemented!()
}
pub fn enqueue_copy_image(_: u32) -> Result {
    unimplemented!()
}
pub fn enqueue_copy_image_to_buffer(_: u32) -> Result {
    unimplemented!()
}
pub fn enqueue_fill_image(_: u32) -> Result {
    unimplemented!()
}
pub fn enqueue_read_image(_: u32) -> Result {
    unimplemented!()
}
pub fn enqueue_write_image(_: u32) -> Result {
    unimplemented!()
}
pub fn get_image_info(_: u32) -> Result {
    unimplemented!()
}
pub fn get_sampler_info(_: u32) -> Result {
    unimplemented!()
}
pub fn get_supported_image_formats(_: u32) -> Result {
    unimplemented!()
}
