//! Legalisation and the workarounds for drivers.

mod floats;
mod flow;
mod integers;
mod memory;
mod narrowing;

use vkcl_tests::{Case, Rig};

/// Runs a test on the device as it is, and again with every emulation and workaround forced on.
fn native_and_emulated(body: impl Fn(&Rig)) {
    Case::default().run(&body);
    Case::default().env("VKCL_DISABLE", "all").env("VKCL_QUIRKS", "all").run(&body);
}

/// A reproducible stream of numbers.
struct Numbers(u64);

impl Numbers {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 ^ self.0 >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() >> 32) as usize % limit
    }
}
