//! Kernel SPIR-V to IR, and IR to Vulkan SPIR-V.
