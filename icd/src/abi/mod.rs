//! The C edge: what turns plain Rust functions into OpenCL entry points.
//!
//! An entry point is a safe function that returns a [`Result`]. Its parameters have the layout of
//! the C ones, but their types say what the application has promised: [`Handle`], [`In`], [`Out`].
//! [`entry`] wraps it, and [`dispatch`] lists it.

#![expect(unsafe_code, reason = "this module is the C edge")]

pub mod callback;
pub mod dispatch;
pub mod entry;
mod error;
mod handle;
mod info;
mod pointer;
mod properties;

pub use error::{Error, Result};
pub(crate) use error::{ensure, error};
pub use handle::{Handle, Kind, Object, Ref};
pub use info::{Answer, Plain};
pub use pointer::{Host, In, Out};
pub use properties::Properties;
