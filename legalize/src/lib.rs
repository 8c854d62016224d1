//! Lowers a kernel to what one Vulkan device can express.
//!
//! A shader is made for a [`Target`], which is what the device can do, and a [`Variant`], which is
//! what a launch lets the compiler assume. Its [`Interface`] tells the runtime what to give it.

mod data;
mod interface;
mod target;
mod variant;

pub use data::DataLayout;
pub use interface::{
    ArgUse, Binding, BindingKind, Field, Interface, PRINTF_HEADER_BYTES, STATUS_LOOP_CAP, Source,
};
pub use target::{Capabilities, Quirks, Target};
pub use variant::{Facts, Variant};
use vkcl_ir::{Function, Module};

/// Why a kernel cannot run on a device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It needs something that the device lacks.
    #[error("the kernel uses {0}, which this device does not support")]
    Unsupported(&'static str),
}

/// A kernel that maps onto Vulkan SPIR-V one instruction at a time.
pub struct Legalized {
    /// The code.
    pub func: Function,
    /// What the runtime must give it.
    pub interface: Interface,
}

/// Lowers a flattened kernel for one device and one kind of launch.
pub fn legalize(
    _kernel: &Function,
    _module: &Module,
    _data: &DataLayout,
    _target: &Target,
    _variant: &Variant,
) -> Result<Legalized, Error> {
    Err(Error::Unsupported("code"))
}
