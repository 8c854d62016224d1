//! Launching kernels.

mod args;
mod dispatch;
mod local_size;
mod outputs;
mod plan;
mod regroup;
mod scratch;
mod shadows;
mod slices;

use std::sync::Arc;

use smallvec::SmallVec;
use vkcl_compiler::{ArgUse, FieldSource};
use vkcl_trace::{Activity, Category};

use crate::memory::ScratchMemory;
use crate::resource::Footprint;
use crate::{Access, Command, Error, Hazard, Kernel, Recorder, Result, RuntimeCapabilities, Usage};
pub use args::{ArgValue, ImageArgument};
pub(crate) use args::{BoundImage, Descriptor};
use local_size::Limits;
use plan::Section;
use shadows::Shadows;

/// The work-items of a launch. Unused dimensions have offset 0 and size 1.
#[derive(Clone, Copy, Debug)]
pub struct NdRange {
    /// 1, 2 or 3.
    pub dimensions: u32,
    /// The first global id.
    pub offset: [u64; 3],
    /// It may be zero, or not a multiple of the local size.
    pub global: [u64; 3],
    /// With none, `reqd_work_group_size` or a good one is used.
    pub local: Option<[u32; 3]>,
}

/// A kernel with its arguments and shaders. It may be recorded any number of times.
struct Launch {
    kernel: Kernel,
    args: Vec<ArgValue>,
    range: NdRange,
    local: [u32; 3],
    sections: SmallVec<[Section; 1]>,
    scratch: Option<Arc<ScratchMemory>>,
    shadows: Shadows,
    /// The memory that its shaders may touch.
    uses: SmallVec<[(Hazard, Access); 8]>,
}

impl Command {
    /// Compiles the shader if this variant is new. `args` has one value of the right kind per
    /// argument.
    pub fn launch(kernel: &Kernel, args: Vec<ArgValue>, range: &NdRange) -> Result<Self> {
        if range.global.contains(&0) {
            return Ok(Self::nothing());
        }
        let (mut uses, mut indices) = (Vec::with_capacity(args.len()), SmallVec::<[_; 16]>::new());
        for (index, value) in args.iter().enumerate() {
            let Some(used) = value.use_all(Usage::empty()) else { continue };
            used.resource.allocate(kernel.program.gpu)?;
            uses.push(used);
            indices.push(index);
        }
        let launch = Arc::new(Launch::new(kernel, args, range)?);
        for (index, used) in indices.into_iter().zip(&mut uses) {
            used.usage = launch.reach(index);
            used.usage.set(Usage::TRACKS, launch.tracks(index));
        }
        let recorded = launch.clone();
        let mut command = Self::device(move |recorder| recorded.record(recorder));
        command.activity = vkcl_trace::enabled().then(|| Box::new(launch.activity()));
        command.footprint = Footprint::of(uses);
        if let Some(data) = kernel.program.data.as_ref().filter(|data| data.is_writable)
            && launch.has_field(FieldSource::ProgramData)
        {
            command.footprint.add(data.buffer.use_all(Usage::READ | Usage::WRITE));
        }
        command.footprint.is_indirect = launch.is_indirect();
        command.footprint.takes_turns = launch.scratch.is_some()
            || launch.check_plan().is_some_and(|plan| !plan.tracked_args.is_empty())
            || launch.args.iter().filter_map(ArgValue::image).any(BoundImage::has_shadow);
        if !kernel.program.gpu.device.can(RuntimeCapabilities::LONG_SUBMISSIONS) {
            command.sliceable = Some(launch.clone());
        }
        command.prerequisites.extend(launch.sections.iter().filter_map(|it| it.pending.clone()));
        Ok(command)
    }
}

impl Launch {
    /// The arguments' memory has been allocated on the kernel's device, and the range is not empty.
    fn new(kernel: &Kernel, args: Vec<ArgValue>, range: &NdRange) -> Result<Self> {
        let (program, traits) = (&kernel.program, kernel.traits()?);
        let local = range.local.or(kernel.info().required_size).unwrap_or_else(|| {
            let limits = Limits::new(program.gpu.device, traits.memory.private_bytes);
            if traits.groups.is_seen {
                limits.dividing(range.global)
            } else {
                limits.unseen(range.global)
            }
        });
        let sections = plan::sections(kernel, &args, range, local)?;
        let for_groups = sections.iter().map(|it| it.scratch_bytes).max().unwrap_or(0);
        let acquire = |budget| {
            let shadows = Shadows::new(&sections[0], &args, for_groups, budget);
            let bytes = for_groups.max(shadows.shared.end);
            Ok((shadows, (bytes > 0).then(|| scratch::acquire(program, bytes)).transpose()?))
        };
        let (shadows, scratch) = match acquire(program.gpu.device.properties().max_allocation / 8) {
            Err(Error::OutOfDeviceMemory) if vkcl_settings::get().check.is_on() => acquire(0),
            outcome => outcome,
        }?;
        let mut launch = Self {
            kernel: kernel.clone(),
            args,
            range: *range,
            local,
            sections,
            scratch,
            shadows,
            uses: SmallVec::new(),
        };
        launch.uses = launch.list_uses();
        // A view that cannot be made is the caller's error, not the event's.
        for section in
            launch.sections.iter().filter(|it| !it.pipeline.interface.bindings.is_empty())
        {
            launch.descriptors(&section.pipeline)?;
        }
        Ok(launch)
    }

    fn activity(&self) -> Activity {
        let (kernel, dimensions) = (&self.kernel, self.range.dimensions as usize);
        let label = vkcl_trace::kernel_label(kernel.name(), kernel.program.code_hash().into());
        let launch = vkcl_trace::Launch {
            global: self.range.global[..dimensions].into(),
            local: self.local.map(u64::from)[..dimensions].into(),
            resources: self.sections[0].pipeline.resources.clone(),
        };
        Activity { launch: Some(launch), ..Activity::new(Category::Kernel, label) }
    }

    fn list_uses(&self) -> SmallVec<[(Hazard, Access); 8]> {
        let used = self.args.iter().enumerate().filter(|(index, _)| !self.usage(*index).is_empty());
        let args = used.filter_map(|(index, value)| Some((value.hazard()?, self.access(index))));
        let data = self.kernel.program.data.iter().map(|data| {
            (data.buffer.hazard(), if data.is_writable { Access::Write } else { Access::Read })
        });
        let scratch = self.scratch.iter().map(|it| (it.memory.span().hazard, Access::Write));
        args.chain(data).chain(scratch).collect()
    }

    fn usage(&self, arg: usize) -> ArgUse {
        self.sections.iter().map(|section| section.pipeline.interface.arg_uses[arg]).collect()
    }

    /// Whether it follows pointers that came from memory or from integers, or that are arguments
    /// and lie in no buffer.
    fn is_indirect(&self) -> bool {
        let is_stray = |(index, value): (usize, &ArgValue)| {
            matches!(value, ArgValue::Bytes(_)) && !self.usage(index).is_empty()
        };
        self.sections.iter().any(|section| section.pipeline.interface.indirect_access)
            || self.args.iter().enumerate().any(is_stray)
    }

    fn has_field(&self, source: FieldSource) -> bool {
        let mut fields = self.sections.iter().flat_map(|it| &it.pipeline.interface.fields);
        fields.any(|field| field.source == source)
    }

    /// What it may do to the memory behind an argument, by any path.
    fn reach(&self, arg: usize) -> Usage {
        let is_pointer = matches!(self.args[arg], ArgValue::Buffer(_));
        let direct = if is_pointer && self.is_indirect() { ArgUse::all() } else { self.usage(arg) };
        let mut usage = Usage::empty();
        usage.set(Usage::READ, direct.contains(ArgUse::READ));
        usage.set(Usage::WRITE, direct.contains(ArgUse::WRITE));
        usage
    }

    fn access(&self, arg: usize) -> Access {
        if self.reach(arg).contains(Usage::WRITE) { Access::Write } else { Access::Read }
    }

    /// The launch must be kept until the work is complete.
    fn record(&self, recorder: &mut Recorder) -> Result<()> {
        self.start_run();
        self.with_images(recorder, |recorder| {
            let mut is_declared = false;
            self.sections.iter().try_for_each(|section| {
                self.record_section(recorder, section, section.dispatches(), &mut is_declared)
            })
        })
    }

    /// Records dispatches between the copies that their images need. Those after mirror ones that
    /// came before, so it is never cut short for a copy kernel once the dispatches have begun.
    fn with_images(
        &self,
        recorder: &mut Recorder,
        dispatch: impl FnOnce(&mut Recorder) -> Result<()>,
    ) -> Result<()> {
        let images = || {
            let indexed = self.args.iter().enumerate();
            indexed.filter_map(|(index, value)| Some((index, value.image()?, self.usage(index))))
        };
        images().try_for_each(|(index, image, usage)| {
            image.before_launch(recorder, usage, !image.has_shadow() || self.is_alone(index))
        })?;
        dispatch(recorder)?;
        images().try_for_each(|(_, image, usage)| image.after_launch(recorder, usage))
    }

    /// Whether no other argument may write the memory behind one.
    fn is_alone(&self, arg: usize) -> bool {
        let shares =
            |other: usize| other != arg && self.args[other].hazard() == self.args[arg].hazard();
        !(0..self.args.len()).any(|other| shares(other) && self.access(other) == Access::Write)
    }
}
