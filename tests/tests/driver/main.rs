//! Black-box tests of the driver. They are one binary, because each link costs time.

#[macro_use]
extern crate vkcl_tests;

mod api;
mod builtins;
mod check;
mod codegen;
mod differential;
mod extensions;
mod faults;
mod il;
mod images;
mod language;
mod math;
mod runtime;
#[cfg(target_os = "linux")]
mod sharing;
