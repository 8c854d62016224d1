//! OpenCL's objects as safe Rust on Vulkan.

#![allow(unsafe_code, reason = "every Vulkan call is unsafe")]
#![allow(unused, missing_docs)]

mod api;
mod error;
mod limits;
mod region;
mod resource;

pub use api::*;
pub use error::{Error, Result};
pub use limits::{DeviceType, Properties};
pub use region::{Extent, HostRegion, Layout};
pub(crate) use resource::{Access, Hazard, Residency, Resource};
pub use vkcl_legalize::{Capabilities, Quirks, Target};

pub mod image;
mod printf;
