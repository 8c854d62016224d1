//! Does in 32 bits what the source does in 64. `size_t` makes every index 64 bits wide, and GPUs
//! take two to a hundred instructions for each such operation.
//!
//! Two facts allow it: a value's range may fit in 32 bits ([`by_range()`]), or nothing may look at
//! its high word ([`by_demand()`]). Pointers must be integers already.

mod by_demand;
mod by_range;
mod range;

pub use by_demand::run as by_demand;
pub use by_range::run as by_range;
pub use range::{Range, Ranges};
