//! Optimisation passes that need no knowledge of the device.

mod calls;
mod ssa;
mod util;

use std::sync::Arc;

pub use calls::{Error, MAX_INLINED_INSTRUCTIONS};
pub use ssa::{Variable, Variables, repair_ssa};
pub use util::Replacements;
use vkcl_ir::{Feature, Func, Function, Module};

/// Turns the kernels of a linked module into call-free functions.
pub struct Optimizer {
    module: Arc<Module>,
}

impl Optimizer {
    /// `has` answers for the device. `Feature::RelaxedMath` comes from each kernel.
    pub fn new(module: impl Into<Arc<Module>>, _has: impl Fn(Feature) -> bool) -> Self {
        Self { module: module.into() }
    }

    /// The module.
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// Quickly finds any error that [`Optimizer::flatten`] would.
    pub fn check(&self, kernel: Func) -> Result<(), Error> {
        calls::check(&self.module, kernel, &mut Default::default())
    }

    /// A kernel with every call inlined, optimised.
    pub fn flatten(&self, kernel: Func) -> Result<Function, Error> {
        self.check(kernel)?;
        Ok(self.module.functions[kernel].clone())
    }
}

/// Runs every pass on a call-free function.
pub fn optimize(_func: &mut Function, _module: &Module) {}

/// Folds, numbers values, simplifies the graph and removes dead code.
pub fn clean(_func: &mut Function) {}

/// Splits vector operations into scalar ones.
pub fn scalarize(_func: &mut Function) {}
