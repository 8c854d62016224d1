//! Builds, links and stores OpenCL programs, and turns their kernels into shaders.
//!
//! ```text
//! source ─ compile ──┐
//! SPIR-V ─ compile_il┼─ Object ─ link ─ Object ─ Executable::new ─ Executable::shader
//! binary ─ from_binary┘
//! ```
//!
//! An [`Object`] is independent of the device, and is what a program binary holds. With
//! [`Stage::Build`] options, compiling gives an executable object at once, with no need to link.
//!
//! Every entry point may be called from any thread, however small its stack, and none panics.

mod binary;
mod check;
mod dialect;
mod executable;
mod floats;
mod groups;
mod guard;
mod il;
mod language;
mod link;
mod object;
mod options;
mod prune;
mod source;

pub use binary::BinaryError;
pub use executable::{Executable, Kernel, MemoryUse, Shader, ShaderError};
pub use groups::GroupUse;
pub use il::{Il, IlError, compile_il};
pub use language::Language;
pub use link::link;
pub use object::{Built, Object, ObjectKind};
pub use options::{OptionError, Options, Stage};
pub use source::{Source, compile, preprocess};
pub use vkcl_frontend::config::{Header, Vendor};
pub use vkcl_frontend::diag::{Diagnostic, Message, Place, Report, Severity};
pub use vkcl_ir::{
    self as ir, ArgInfo, ArgKind, ImageAccess, ImageDim, ImageField, KernelInfo, Scalar, Space,
    Texel, Type, TypeQualifiers,
};
pub use vkcl_legalize::{
    ArgUse, Binding, BindingKind, Capabilities, CheckPlan, Checks, Extent, Facts, Field,
    FieldSource, Finding, Geometry, Interface, PRINTF_HEADER_BYTES, Quirks, STATUS_LOOP_CAP,
    SUB_GROUP_SIZES, SubGroupControl, Target, Variant, pass_names,
};
pub use vkcl_opt::Settings;
