//! Legalisation and the workarounds for drivers.

mod calls;
mod depth;
mod floats;
mod flow;
mod integers;
mod memory;
mod narrowing;
mod rewrites;

use vkcl_tests::{Case, Output, Rig};

/// Runs a test on the device as it is, and again with every emulation and workaround forced on.
fn native_and_emulated(body: impl Fn(&Rig)) {
    Case::default().run(&body);
    Case::default().env("VKCL_DISABLE", "all").env("VKCL_QUIRKS", "all").run(&body);
}

/// The size in words of each shader of the kernel `k`, from the log at its `debug` level.
fn shader_sizes(output: &Output) -> Vec<u32> {
    let sizes = output.stderr.split("kernel 'k': a shader of ").skip(1);
    sizes.flat_map(|text| text.split(' ').next()?.parse().ok()).collect()
}
