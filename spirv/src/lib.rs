//! Kernel SPIR-V to IR, and IR to Vulkan SPIR-V.

pub mod read;
mod write;

pub use write::write;
