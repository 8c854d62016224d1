//! Recording a device's work: copies, fills, and the kernels that stand in for them.

mod copy;
mod fill;
mod ownership;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use vkcl_compiler::FieldSource;

use crate::pipeline::{CopyKernel, FieldValue};
use crate::stream::{Batching, Completion, Encoder, Stream, Ticket};
use crate::threads::catch_panic;
use crate::{Access, Error, Gpu, Hazard, Result, Stage};
pub use ownership::Handover;
pub(crate) use ownership::Shared;

/// Work that is recorded. It must call [`Encoder::access`] before each Vulkan command, and may not
/// wait for the device.
///
/// It is recorded under its stream's lock, under which nothing may be compiled. So work that finds
/// a copy kernel missing is cut short, and recorded again once the kernel has been compiled. What
/// it recorded before its copies and fills must therefore bear repeating.
pub(crate) type Record<'a> = &'a dyn Fn(&mut Recorder) -> Result<()>;

/// A command buffer, with the device whose work goes into it.
pub(crate) struct Recorder<'a> {
    pub gpu: &'static Gpu,
    encoder: &'a mut Encoder,
    /// The kernel that the work was cut short for.
    missing: Option<CopyKernel>,
}

/// One attempt to record work.
pub(crate) struct Attempt<'a> {
    gpu: &'static Gpu,
    work: Record<'a>,
    missing: Option<CopyKernel>,
}

impl Attempt<'_> {
    /// `None` if the work was cut short.
    pub fn record(&mut self, encoder: &mut Encoder) -> Option<Result<()>> {
        let mut recorder = Recorder { gpu: self.gpu, encoder, missing: None };
        let outcome = catch_panic(|| (self.work)(&mut recorder));
        self.missing = recorder.missing;
        self.missing.is_none().then_some(outcome)
    }
}

/// Calls `enter`, which finds an encoder for the work, until the work is recorded whole.
pub(crate) fn until_whole<T>(
    gpu: &'static Gpu,
    work: Record,
    mut enter: impl FnMut(&mut Attempt) -> Result<T>,
) -> Result<T> {
    loop {
        let mut attempt = Attempt { gpu, work, missing: None };
        let entered = enter(&mut attempt)?;
        let Some(kernel) = attempt.missing else { return Ok(entered) };
        gpu.copy_kernels.compile(kernel)?;
    }
}

/// Records work that belongs to no task. It must keep what it uses.
pub(crate) fn record(gpu: &'static Gpu, stream: &'static Stream, work: Record) -> Result<Ticket> {
    until_whole(gpu, work, |attempt| {
        let mut outcome = None;
        let ticket = stream.record(|encoder| outcome = attempt.record(encoder))?;
        outcome.transpose().map(|_| ticket)
    })
}

/// As [`Stream::record_task`].
pub(crate) fn record_task<T: Completion + 'static>(
    (gpu, stream): (&'static Gpu, &'static Stream),
    task: &Arc<T>,
    batching: Batching,
    work: Record,
) -> Result<Ticket> {
    until_whole(gpu, work, |attempt| {
        stream.record_task(task.clone(), batching, |encoder| attempt.record(encoder))
    })
}

impl Recorder<'_> {
    /// Runs at least `count` work-items of a copy kernel, and at most its `max_items`.
    fn run_kernel(
        &mut self,
        kernel: CopyKernel,
        args: &[FieldValue],
        count: u64,
        uses: &[(Hazard, Access)],
    ) -> Result<()> {
        let kernels = &self.gpu.copy_kernels;
        let Some(pipeline) = &kernels.get(kernel) else {
            self.missing = Some(kernel);
            return Err(Error::OutOfResources("a copy kernel has not been compiled".into()));
        };
        let block = pipeline.block(|source| match source {
            FieldSource::Arg(index) => Ok(args[index as usize]),
            FieldSource::Zero => Ok(FieldValue::Number(0)),
            // Their loops are far too short for a driver to cut, so no one reads this.
            FieldSource::Status => {
                let word = self.temporary(4)?;
                self.fill_words(word, 4, 0);
                Ok(FieldValue::Number(word.address))
            }
            _ => unreachable!("the copy kernels have no use for {source:?}"),
        })?;
        self.bind(pipeline)?;
        self.access(Stage::Compute, uses);
        self.dispatch(pipeline, &block, [count.div_ceil(kernels.group_size().into()), 1, 1]);
        Ok(())
    }
}

impl Deref for Recorder<'_> {
    type Target = Encoder;

    fn deref(&self) -> &Encoder {
        self.encoder
    }
}

impl DerefMut for Recorder<'_> {
    fn deref_mut(&mut self) -> &mut Encoder {
        self.encoder
    }
}
