//! Samplers. An OpenCL sampler is only its `CLK_*` bits, on which shaders are specialised; the few
//! Vulkan samplers that linear reads need are shared by the whole device.

use ash::vk;
use strum::FromRepr;
use vkcl_compiler::ir::image_state as word;

use crate::{Gpu, Result};

pub(super) const NORMALIZED: u32 = 1;
const NEAREST: u32 = 0x10;
const LINEAR: u32 = 0x20;

/// What a sampler does with coordinates outside the image. The values are the `CLK_ADDRESS_*` ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr)]
#[repr(u32)]
#[expect(missing_docs, reason = "named as in OpenCL")]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

/// How a kernel reads an image.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    /// Whether coordinates run from 0 to 1.
    pub normalized: bool,
    /// What happens outside the image.
    pub addressing: Addressing,
    /// Whether neighbouring pixels are blended.
    pub linear: bool,
    /// Whether neighbouring mip levels are blended.
    pub blends_levels: bool,
    /// The least and the greatest level of detail.
    pub lod: [f32; 2],
}

impl Sampler {
    /// Its value as a `sampler_t`.
    pub fn bits(self) -> u32 {
        let filter = if self.linear { LINEAR } else { NEAREST };
        let levels = if self.blends_levels { word::SAMPLER_BLENDS_LEVELS } else { 0 };
        let in_steps = |lod: f32| (lod * word::SAMPLER_LOD_STEPS as f32).round() as u32;
        let [least, most] = self.lod.map(|lod| in_steps(lod).min(word::SAMPLER_LOD_MASK));
        let lod = least << word::SAMPLER_LOD_MIN_SHIFT | !most << word::SAMPLER_LOD_MAX_SHIFT;
        filter | self.addressing as u32 | u32::from(self.normalized) | levels | lod
    }
}

/// The linear Vulkan sampler with the addressing mode and normalization in `bits`.
pub(super) fn linear(gpu: &Gpu, bits: u32) -> Result<vk::Sampler> {
    // SAFETY: `describe` keeps to Vulkan's rules for unnormalized coordinates.
    gpu.samplers.get(bits, || Ok(unsafe { gpu.vk.create_sampler(&describe(bits), None) }?))
}

fn describe(bits: u32) -> vk::SamplerCreateInfo<'static> {
    use vk::SamplerAddressMode as Mode;
    let normalized = bits & NORMALIZED != 0;
    let mode = match Addressing::from_repr(bits & !NORMALIZED) {
        Some(Addressing::Clamp) => Mode::CLAMP_TO_BORDER,
        Some(Addressing::Repeat) if normalized => Mode::REPEAT,
        Some(Addressing::MirroredRepeat) if normalized => Mode::MIRRORED_REPEAT,
        _ => Mode::CLAMP_TO_EDGE,
    };
    // Vulkan gives the border an alpha of 1 where the format has none and then swizzles it, which
    // makes this one colour right for every order.
    vk::SamplerCreateInfo::default()
        .border_color(vk::BorderColor::FLOAT_TRANSPARENT_BLACK)
        .mag_filter(vk::Filter::LINEAR)
        .min_filter(vk::Filter::LINEAR)
        .address_mode_u(mode)
        .address_mode_v(mode)
        .address_mode_w(mode)
        .max_lod(if normalized { vk::LOD_CLAMP_NONE } else { 0.0 })
        .unnormalized_coordinates(!normalized)
}
