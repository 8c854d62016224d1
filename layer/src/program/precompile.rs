//! Compiling kernels before they are launched.
//!
//! An application that waits for each kernel's result would wait for each pipeline in turn. But the
//! kernels of one program are often launched alike. Once two have been, idle cores compile the
//! following ones for the same launch. A wrong guess costs them a few milliseconds each.

use vkcl_compiler::{ArgKind, Space};
use vkcl_compiler::{Facts, Variant};

use super::Kernel;
use crate::Result;
use crate::lock::Mutex;
use crate::threads::{COMPILERS, cores};

const KERNELS_PER_CORE: usize = 2;

/// The first launch of the last kernel that had one.
#[derive(Default)]
pub(super) struct LastFirstLaunch(Mutex<Option<([u32; 3], Facts)>>);

impl Kernel {
    /// Notes that the application has needed the kernel's first pipeline.
    pub(crate) fn note_first_launch(&self, variant: &Variant) {
        let (program, launch) = (&self.program, (variant.local_size, variant.facts));
        if variant.is_regrouped
            || !program.in_background
            || program.last_launch.0.lock().replace(launch) != Some(launch)
        {
            return;
        }
        let later = (self.index + 1..program.kernels.len()).take(KERNELS_PER_CORE * cores());
        for kernel in later.map(|index| Self { index, ..self.clone() }) {
            if kernel.variants() == 0 && kernel.is_predictable() {
                let call = crate::exit::DriverCall::to_create();
                // The launch, if there is one, reports any error.
                COMPILERS.post(move || drop((kernel.precompile(launch), call)));
            }
        }
    }

    /// Whether its variants do not depend on the values of its arguments.
    fn is_predictable(&self) -> bool {
        self.info().args.iter().all(|arg| {
            use ArgKind::{Image, Pointer, Sampler};
            !matches!(arg.kind, Pointer(Space::Local) | Image(..) | Sampler)
        })
    }

    fn precompile(&self, (local_size, facts): ([u32; 3], Facts)) -> Result<()> {
        let fits = self.info().required_size.is_none_or(|required| required == local_size);
        if fits && !self.traits()?.is_large() {
            let arg_states = vec![0; self.info().args.len()];
            self.pipeline(&Variant::uniform(local_size, arg_states, facts))?;
        }
        Ok(())
    }
}
