//! OpenCL's objects as safe Rust on Vulkan.
//!
//! The caller has checked arguments against the OpenCL specification: ranges lie in their buffers,
//! objects belong to one context, and so on. Handles are cheap to clone, and `Send + Sync`.
//!
//! A [`Command`] describes work. A [`Queue`] makes it a *job*, which stays on the host until what
//! it waits for allows it to start, and a *task*, which is the state behind its [`Event`]. Jobs are
//! recorded into a *stream*, which submits them in batches and completes their tasks.
//!
//! A module uses only those on its own line or below, and no two use each other:
//!
//! | Modules | What they are |
//! |---|---|
//! | `opengl` | OpenGL's objects, as buffers and images |
//! | `image`, `launch`, `program`, `buffer`, `semaphore` | OpenCL's objects, and the commands on them |
//! | `queue`, `command`, `event`, `context` | The order of commands, and their outcomes |
//! | `resource`, `transfer`, `record` | Moving bytes, and knowing where they are |
//! | `gpu` | An opened device, which only holds the parts below |
//! | `stream`, `pipeline`, `memory`, `samplers`, `logical` | Vulkan's objects |
//! | `device` | What is known of a device before it is opened |
//! | `callback`, `threads`, `exit`, `lock` and the rest | What all of those need |

#![allow(unsafe_code, reason = "every Vulkan call is unsafe")]

mod buffer;
mod callback;
mod check;
mod claim;
mod command;
mod compiler_settings;
mod context;
mod device;
mod error;
mod event;
mod exit;
mod fault;
mod gpu;
mod hazard;
pub mod image;
mod launch;
mod lock;
mod logical;
mod memory;
pub mod opengl;
mod pipeline;
mod printf;
mod program;
mod queue;
mod record;
mod region;
mod resource;
mod samplers;
mod semaphore;
mod stream;
mod threads;
mod transfer;

pub use buffer::{Buffer, Contents, Endpoint, MapMode, Sharing};
pub use callback::{Destructors, call_back};
pub(crate) use claim::Claim;
pub use command::Command;
pub use compiler_settings::compiler_settings;
pub use context::Context;
pub use device::{
    Device, DeviceType, Hardware, PciAddress, Properties, Runtime, RuntimeCapabilities,
    RuntimeQuirks, devices, unusable_devices, vendor_id,
};
pub use error::{Error, Result};
pub use event::{Event, QueueOptions, Status, Times};
pub(crate) use gpu::Gpu;
pub(crate) use hazard::{Access, Hazard};
pub use launch::{ArgValue, ImageArgument, NdRange};
pub(crate) use launch::{BoundImage, Descriptor};
pub use logical::Priority;
pub(crate) use memory::{DeviceImage, Span};
pub use memory::{Export, ExternalMemory, MemoryHandle};
pub use program::{Kernel, Program};
pub use queue::Queue;
pub use record::Handover;
pub(crate) use record::Recorder;
pub use region::{Extent, HostRegion, Layout};
pub(crate) use resource::{Resource, ResourceState, Usage, Use};
pub use semaphore::Semaphore;
pub(crate) use stream::Stage;
pub use transfer::Direction;
pub use vkcl_compiler::{Capabilities, Quirks, Target};
pub use vkcl_system::now;
