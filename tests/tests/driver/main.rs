//! Black-box tests of the driver. They are one binary, because each link costs time.

mod api;
mod builtins;
mod check;
mod codegen;
mod differential;
mod extensions;
mod il;
mod images;
mod language;
mod math;
mod runtime;
