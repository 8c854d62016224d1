//! Programs and kernels on one device, and the pipelines that have been made of them.

mod pace;
mod precompile;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use vkcl_compiler::{ArgKind, Executable, GroupUse, KernelInfo, MemoryUse, Shader, Space, Variant};
use vkcl_trace::Category;

use crate::lock::{self, Mutex};
use crate::memory::ScratchMemory;
use crate::pipeline::{Pipeline, ProgramCache};
use crate::threads::COMPILERS;
use crate::{
    Buffer, Command, Contents, Context, Device, Direction, Event, Gpu, HostRegion, Layout,
    Properties, Result, RuntimeQuirks, exit,
};
pub(crate) use pace::Magnitudes;
use pace::Pace;

/// A driver takes a tenth of a second for a function of this many values.
const SMALL_VALUES: usize = 3000;

/// An executable on one device, with its program-scope variables.
#[derive(Clone)]
pub struct Program(Arc<Loaded>);

pub(crate) struct Loaded {
    pub gpu: &'static Gpu,
    pub executable: Arc<Executable>,
    pub data: Option<Data>,
    /// Keeps the device's scratch memory between the launches that need it.
    pub scratch: Mutex<Option<Arc<ScratchMemory>>>,
    in_background: bool,
    cache: ProgramCache,
    last_launch: precompile::LastFirstLaunch,
    kernels: Vec<Compiled>,
    code_hash: OnceLock<blake3::Hash>,
}

impl Loaded {
    /// The same for each build of one source, and for no other program.
    pub fn code_hash(&self) -> blake3::Hash {
        *self.code_hash.get_or_init(|| blake3::hash(self.executable.code_text().as_bytes()))
    }
}

/// A program's variables and constants.
pub(crate) struct Data {
    pub buffer: Buffer,
    pub address: u64,
    pub is_writable: bool,
    /// Its initial bytes, once a `printf` has needed their strings.
    image: OnceLock<Vec<u8>>,
}

#[derive(Default)]
struct Compiled {
    traits: OnceLock<Traits>,
    pace: Mutex<Pace>,
    first_local_size: OnceLock<[u32; 3]>,
    pipelines: Mutex<FxHashMap<Variant, Slot>>,
}

/// Threads that need the same variant wait here for the one that makes it, with no lock held.
type Slot = Arc<OnceLock<Result<KernelPipeline>>>;

/// The pipeline of a variant, which may still be being compiled in the background.
#[derive(Clone)]
pub(crate) struct KernelPipeline {
    pub pipeline: Arc<Pipeline>,
    /// What a launch must wait for, if it was not compiled when this was found.
    pub pending: Option<Event>,
}

impl KernelPipeline {
    /// A copy for a launch, unless it has failed.
    fn current(&self) -> Option<Self> {
        let pending = self.pending.as_ref().filter(|_| !self.pipeline.is_compiled()).cloned();
        (!self.pipeline.has_failed()).then(|| Self { pipeline: self.pipeline.clone(), pending })
    }
}

/// What holds for every launch of a kernel.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    pub memory: MemoryUse,
    /// With local memory, that is all that there is.
    pub groups: GroupUse,
    /// The size of its optimised function.
    pub values: usize,
}

impl Traits {
    /// Whether each shader of it keeps the driver's compiler busy for long.
    pub fn is_large(&self) -> bool {
        self.values > SMALL_VALUES
    }
}

/// A kernel on one device. It holds no argument values.
#[derive(Clone)]
pub struct Kernel {
    pub(crate) program: Arc<Loaded>,
    pub(crate) index: usize,
}

impl Program {
    /// Gives the program's variables memory, and their initial values.
    pub fn load(context: &Context, device: &Device, executable: Arc<Executable>) -> Result<Self> {
        let gpu = context.gpu(device);
        let data = (executable.data_size() > 0).then(|| Data::load(gpu, &executable));
        Ok(Self(Arc::new(Loaded {
            gpu,
            data: data.transpose()?,
            scratch: Mutex::default(),
            in_background: device.has(RuntimeQuirks::SLOW_PIPELINES),
            cache: ProgramCache::new(gpu.device.target()),
            last_launch: Default::default(),
            code_hash: OnceLock::new(),
            kernels: executable.kernels().iter().map(|_| Compiled::default()).collect(),
            executable,
        })))
    }

    /// The kernel with this index in the executable.
    pub fn kernel(&self, index: usize) -> Kernel {
        Kernel { program: self.0.clone(), index }
    }
}

impl Data {
    fn load(gpu: &'static Gpu, executable: &Executable) -> Result<Self> {
        // Each device has variables of its own, which never migrate.
        let context = Context::private(gpu);
        let (size, align) = (executable.data_size(), executable.data_align().max(1));
        let whole = Buffer::new(&context, size + align, Contents::Undefined)?;
        let start = whole.device_address(gpu.device)?;
        let address = start.next_multiple_of(align);
        let (buffer, image) = (whole.slice(address - start, size), executable.data_image(address));
        // SAFETY: the transfer has finished with the bytes on return.
        let host = unsafe { HostRegion::linear(image.as_ptr(), image.len() as u64) };
        Command::transfer(Direction::ToDevice, &buffer, Layout::at(0), host)
            .run_at_creation(&context)?;
        let is_writable = executable.global_variable_bytes() > 0;
        Ok(Self { buffer, address, is_writable, image: OnceLock::new() })
    }
}

impl Loaded {
    /// The initial bytes of its data, and their address.
    pub fn data_image(&self) -> (&[u8], u64) {
        let Some(Data { address, image, .. }) = &self.data else { return (&[], 0) };
        (image.get_or_init(|| self.executable.data_image(*address)), *address)
    }
}

impl Kernel {
    /// The most work-items that a work-group may have. Their private memory is one allocation.
    pub fn max_work_group_size(&self) -> u32 {
        let device = self.program.gpu.device;
        let Properties { max_work_group_size, max_allocation, .. } = *device.properties();
        // A shader pads its private variables, and adds some of its own.
        let private_bytes = self.private_bytes().unwrap_or(0);
        let fitting = max_allocation / (private_bytes + private_bytes / 64).max(1);
        match u32::try_from(fitting) {
            Ok(fitting) if fitting < max_work_group_size => {
                let width = device.target().sub_group_size.max(1);
                if fitting >= width { fitting / width * width } else { fitting.max(1) }
            }
            _ => max_work_group_size,
        }
    }

    /// Local memory per work-group, without that of its arguments.
    pub fn local_bytes(&self) -> Result<u64> {
        Ok(self.traits()?.memory.local_bytes)
    }

    /// Private memory per work-item.
    pub fn private_bytes(&self) -> Result<u64> {
        Ok(self.traits()?.memory.private_bytes)
    }

    pub(crate) fn name(&self) -> &str {
        &self.program.executable.kernels()[self.index].name
    }

    pub(crate) fn info(&self) -> &KernelInfo {
        &self.program.executable.kernels()[self.index].info
    }

    fn compiled(&self) -> &Compiled {
        &self.program.kernels[self.index]
    }

    /// The first call optimises the kernel.
    pub(crate) fn traits(&self) -> Result<Traits> {
        if let Some(&traits) = self.compiled().traits.get() {
            return Ok(traits);
        }
        let executable = &self.program.executable;
        let (local_bytes, private_bytes, groups, values) =
            self.program.cache.summary((executable, self.index), || {
                let _span =
                    vkcl_trace::span(Category::Build, format_args!("optimise {}", self.name()));
                let MemoryUse { local_bytes, private_bytes } = executable.memory_use(self.index)?;
                let values = executable.optimized(self.index)?.values.len();
                Ok((local_bytes, private_bytes, executable.group_use(self.index)?, values))
            })?;
        let memory = MemoryUse { local_bytes, private_bytes };
        let shares = memory.local_bytes > 0
            || self.info().args.iter().any(|arg| arg.kind == ArgKind::Pointer(Space::Local));
        let groups = if shares { GroupUse::ALL } else { groups };
        Ok(*self.compiled().traits.get_or_init(|| Traits { memory, groups, values }))
    }

    /// The local size of its first launch, which may be this one.
    pub(crate) fn first_local_size(&self, local: [u32; 3]) -> [u32; 3] {
        *self.compiled().first_local_size.get_or_init(|| local)
    }

    pub(crate) fn pace(&self) -> &Mutex<Pace> {
        &self.compiled().pace
    }

    /// How many pipelines have been made of it.
    pub(crate) fn variants(&self) -> usize {
        self.compiled().pipelines.lock().len()
    }

    pub(crate) fn existing_pipeline(&self, variant: &Variant) -> Option<KernelPipeline> {
        self.compiled().pipelines.lock().get(variant)?.get()?.as_ref().ok()?.current()
    }

    /// The pipeline of a variant. One that has failed is tried again, since memory may have been
    /// short.
    pub(crate) fn pipeline(&self, variant: &Variant) -> Result<KernelPipeline> {
        let mut pipelines = self.compiled().pipelines.lock();
        let slot = pipelines.entry(variant.clone()).or_default();
        let is_retry =
            slot.get().is_some_and(|made| !made.as_ref().is_ok_and(|it| !it.pipeline.has_failed()));
        let (_failed, slot) = (is_retry.then(|| std::mem::take(slot)), slot.clone());
        drop(pipelines);
        lock::assert_may_block();
        // After a failure in the background, the caller gets to see the error.
        let in_background = self.program.in_background && !is_retry;
        slot.get_or_init(|| self.make_pipeline(variant, in_background)).clone()
    }

    /// In the background, several pipelines are compiled at once while the application enqueues.
    fn make_pipeline(&self, variant: &Variant, in_background: bool) -> Result<KernelPipeline> {
        let Loaded { gpu, executable, cache, .. } = &*self.program;
        let Shader { words, interface } =
            cache.shader((executable, self.index), variant, || {
                let _span =
                    vkcl_trace::span(Category::Build, format_args!("shader {}", self.name()));
                Ok(executable.shader(self.index, variant)?)
            })?;
        let pipeline = Arc::new(Pipeline::new(gpu.logical, self.name(), interface, &words)?);
        if !in_background {
            pipeline.compile(self.name(), &words);
            return pipeline.handle().map(|_| KernelPipeline { pipeline, pending: None });
        }
        let (compiled, name) = (Event::user(), self.name().to_owned());
        let made = KernelPipeline { pipeline: pipeline.clone(), pending: Some(compiled.clone()) };
        // The compilers' threads are never held, so it is this one that an exit must stop.
        let call = exit::DriverCall::to_create();
        COMPILERS.post(move || {
            pipeline.compile(&name, &words);
            drop(call);
            compiled.set_outcome(Ok(()));
        });
        Ok(made)
    }
}
