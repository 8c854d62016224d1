//! The runtime's own kernels, each compiled when a device first needs it.

use std::sync::{Arc, OnceLock};

use strum::{EnumCount, IntoStaticStr};
use vkcl_compiler::{Checks, Executable, Facts, Shader, Variant};

use super::{Pipeline, ProgramCache};
use crate::lock::Mutex;
use crate::logical::LogicalDevice;
use crate::{Error, Result, compiler_settings};

const SOURCE: &str = include_str!("../../../shaders/runtime/copy.cl");
const GROUP_SIZE: u32 = 256;
/// The kernels count their work-items in 32 bits.
const MAX_ITEMS: u64 = 1 << 28;

/// A kernel of the source.
#[derive(Clone, Copy, EnumCount, IntoStaticStr)]
pub(crate) enum CopyKernel {
    #[strum(serialize = "copy_1")]
    Copy1,
    #[strum(serialize = "copy_4")]
    Copy4,
    #[strum(serialize = "copy_16")]
    Copy16,
    #[strum(serialize = "fill_short")]
    FillShort,
    #[strum(serialize = "fill_long")]
    FillLong,
}

pub(crate) struct CopyKernels {
    logical: &'static LogicalDevice,
    executable: OnceLock<Result<Executable>>,
    cache: ProgramCache,
    pipelines: Mutex<[Option<Arc<Pipeline>>; CopyKernel::COUNT]>,
}

impl CopyKernels {
    pub fn new(logical: &'static LogicalDevice) -> Self {
        let cache = ProgramCache::new(logical.device.target());
        Self { logical, executable: OnceLock::new(), cache, pipelines: Default::default() }
    }

    pub fn group_size(&self) -> u32 {
        GROUP_SIZE.min(self.logical.device.properties().max_work_item_sizes[0])
    }

    /// The most work-items of a launch. It is one dispatch, so that one shader serves them all.
    pub fn max_items(&self) -> u64 {
        let groups = self.logical.device.runtime().max_groups[0];
        MAX_ITEMS.min(u64::from(groups) * u64::from(self.group_size()))
    }

    /// `None` until it has been compiled.
    pub fn get(&self, kernel: CopyKernel) -> Option<Arc<Pipeline>> {
        self.pipelines.lock()[kernel as usize].clone()
    }

    /// Destroys the pipelines. No work may still use them.
    pub fn close(&self) {
        let pipelines = std::mem::take(&mut *self.pipelines.lock());
        drop(pipelines);
    }

    /// A failure is not remembered, since it may come from a passing lack of memory.
    pub fn compile(&self, kernel: CopyKernel) -> Result<()> {
        let executable = self.executable.get_or_init(|| self.build()).as_ref();
        let (executable, name) = (executable.map_err(Error::clone)?, <&str>::from(kernel));
        let index = executable.kernels().iter().position(|kernel| kernel.name == name);
        let index = index.expect("each copy kernel is in the source");
        let local_size = [self.group_size(), 1, 1];
        let arg_states = vec![0; executable.kernels()[index].info.args.len()];
        let facts = Facts::NO_OFFSET | Facts::SMALL_IDS | Facts::FIRST_GROUP_ZERO;
        let variant = Variant::uniform(local_size, arg_states, facts);
        let make = || Ok(executable.shader(index, &variant)?);
        let Shader { words, interface } = self.cache.shader((executable, index), &variant, make)?;
        let pipeline = Pipeline::new(self.logical, name, interface, &words)?;
        pipeline.compile(name, &words);
        pipeline.handle()?;
        let pipeline = Arc::new(pipeline);
        self.pipelines.lock()[kernel as usize].get_or_insert_with(|| pipeline.clone());
        Ok(())
    }

    fn build(&self) -> Result<Executable> {
        // The checker does not know the buffers behind plain addresses.
        let mut target = self.logical.device.target().clone();
        target.checks = Checks::empty();
        let built = Executable::of_runtime(SOURCE, &target, compiler_settings());
        let failure = || Error::OutOfResources(format!("the copy kernels failed: {}", built.log));
        built.output.ok_or_else(failure)
    }
}
