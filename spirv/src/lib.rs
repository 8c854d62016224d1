//! Kernel SPIR-V to IR, and IR to Vulkan SPIR-V.

use vkcl_legalize::{Legalized, Target};

/// The words of a SPIR-V 1.5 compute shader whose entry point is `main`.
pub fn write(_kernel: &Legalized, _target: &Target) -> Vec<u32> {
    Vec::new()
}
