//! Lowers a kernel to what one Vulkan device can express.
//!
//! A shader is made for a [`Target`], which is what the device can do, and a [`Variant`], which is
//! what a launch lets the compiler assume. Its [`Interface`] tells the runtime what to give it.

mod interface;
mod target;
mod variant;

pub use interface::{
    ArgUse, Binding, BindingKind, Field, Interface, PRINTF_HEADER_BYTES, STATUS_LOOP_CAP, Source,
};
pub use target::{Capabilities, Quirks, Target};
pub use variant::{Facts, Variant};
