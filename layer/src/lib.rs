//! OpenCL's objects as safe Rust on Vulkan.
