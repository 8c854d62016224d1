//! Turns any control-flow graph into the nested selections and loops that Vulkan requires.
//!
//! No code is ever copied, so a barrier stays one barrier, and the result grows linearly. However
//! the source nests, the result nests at most [`MAX_DEPTH`] deep.

mod bypass;
mod clears;
mod depth;
mod dispatch;
mod escaping;
mod exits;
mod long_blocks;
mod nesting;
mod reducible;
mod spans;
mod statement;
mod structure;
mod terminators;

pub use depth::MAX_DEPTH;
pub use dispatch::{dispatch, needs_dispatch};
pub use long_blocks::split_long_blocks;
pub use reducible::make_reducible;
pub use spans::check_spans;
pub use statement::{Arm, Flag, Statement};
pub use structure::Structure;
pub use terminators::{merge_returns, split_switches};
