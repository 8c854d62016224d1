//! Kernel SPIR-V to IR, and IR to Vulkan SPIR-V.

mod write;

pub use write::write;
