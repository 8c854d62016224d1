//! The harness of the black-box tests, which drive `libvkcl.so` through the system's ICD loader.
//!
//! ```text
//! #[test]
//! fn adds() {
//!     vkcl_tests::run(|rig| {
//!         let mut data = vec![1, 2, 3];
//!         let source = "kernel void k(global int *p, int n) { p[get_global_id(0)] += n; }";
//!         rig.run(source, &[3], &mut [&mut data, &mut 10]);
//!         assert_eq!(data, [11, 12, 13]);
//!     });
//! }
//! ```
//!
//! The closure runs in a process of its own, so a crash or a hang fails that test only. The test
//! also fails if `spirv-val` rejects a module that the driver emitted, or if Vulkan's validation
//! layer, when it is enabled, says anything.
//!
//! A case that cannot run here says so with [`Rig::require`] or [`skip`], never with a bare `return`.
//! The skip is printed. If `TEST_RECORD` names a file, each case adds a line to it that says whether
//! it ran, from which `.ci/run` finds the cases that ran on no driver.
//!
//! The library is the `libvkcl.so` that Cargo built beside the tests, or the one that
//! `TEST_VKCL_LIBRARY` names. With `TEST_VIA_SPIRV` naming a compiler such as `ci/cl-to-spirv`,
//! [`Rig::build`] gives the driver that compiler's SPIR-V in place of the source.

mod case;
#[cfg(target_os = "linux")]
pub mod opengl;
pub mod process;
pub mod recovery;
#[cfg(target_os = "linux")]
pub mod relay;
mod rig;
pub mod sequence;
#[cfg(target_os = "linux")]
pub mod vulkan;

pub use case::{Case, Output, exit, run, skip};
pub use rig::{Param, Rig};
pub use vkcl_client::*;

/// Calls a function of an extension, which is unsafe: `call!(rig, clMemFreeINTEL_t(context, ptr))`.
#[macro_export]
macro_rules! call {
    ($rig:expr, $type:ident($($argument:expr),* $(,)?)) => {{
        let name = std::ffi::CString::new(stringify!($type).trim_end_matches("_t")).unwrap();
        $crate::function::<$type>($rig.platform.raw(), &name).unwrap().unwrap()($($argument),*)
    }};
}
