//! Differential testing of the compiler.
//!
//! [`Family::generate`] and [`csmith`] make well-defined kernels from seeds. A [`Checker`] runs one in the
//! IR's interpreter before and after optimisation, and on a device, and compares the memory that
//! each run leaves. With another vendor's device, that tests the front end, the library and the
//! interpreter against an outside oracle. [`Marked::shrink`] reduces a kernel that fails.

mod check;
mod csmith;
mod deep;
mod floats;
mod generate;
mod idioms;
mod marked;

pub use check::{Checker, Verdict};
pub use csmith::csmith;
pub use marked::Marked;

/// A kind of random kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    /// Small kernels with a little of everything
    Mixed,
    /// Hundreds of arms, exits, operands or levels of nesting
    Deep,
    /// Graphs of functions that call each other
    Calls,
    /// Rows of short formulas with few variables, and constants that recur
    Formulas,
    /// The like in `half`, `float` and `double`, with zeros, infinities and NaNs
    Floats,
    /// Rows of the idioms that optimisers look for
    Idioms,
}

impl Family {
    /// The kernel for a seed.
    pub fn generate(self, seed: u64) -> Marked {
        match self {
            Self::Mixed => generate::mixed(seed),
            Self::Deep => deep::generate(seed),
            Self::Calls => generate::call_graph(seed),
            Self::Formulas => generate::formulas(seed),
            Self::Floats => floats::generate(seed),
            Self::Idioms => idioms::generate(seed),
        }
    }
}
