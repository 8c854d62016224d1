//! The built-in functions, other than math and images.

mod atomics;
mod conversions;
mod groups;
mod integers;
mod memory;
mod number;
mod printf;
mod relational;
mod table;

pub use table::HALVES;
