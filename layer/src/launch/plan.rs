//! Divides a launch into sections, each of which is one shader.
//!
//! A Vulkan dispatch has work-groups of one size, and a limited number of them. So the smaller
//! groups at the end of an axis are a section of their own, and a section may take many dispatches.

use std::sync::Arc;

use smallvec::SmallVec;
use vkcl_compiler::{CheckPlan, Facts, Variant};

use super::{ArgValue, NdRange, args, regroup, scratch, shadows};
use crate::memory::size_class;
use crate::pipeline::Pipeline;
use crate::program::KernelPipeline;
use crate::region::Parts;
use crate::{Error, Event, Kernel, Result, RuntimeCapabilities};

/// Some drivers count the work-groups of a dispatch in a signed word.
const MAX_GROUPS: u64 = 1 << 30;
/// Recording more than this would take the host's memory.
const MAX_DISPATCHES: u64 = 1 << 22;
/// Once a kernel has this many shaders, the sizes of its local arguments are rounded up.
const EXACT_VARIANTS: usize = 8;
/// The most padding that a local argument needs.
const LOCAL_ALIGNMENT: u64 = 128;

pub(super) struct Section {
    pub pipeline: Arc<Pipeline>,
    /// Ends when the pipeline has been compiled, unless it has been.
    pub pending: Option<Event>,
    first_group: [u64; 3],
    /// Its work-groups, cut into dispatches.
    dispatches: Parts,
    /// The work-items of each.
    pub group_items: u64,
    /// What one dispatch needs.
    pub scratch_bytes: u64,
}

/// The work-groups of one dispatch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Groups {
    pub first: [u64; 3],
    pub count: [u64; 3],
}

impl Section {
    pub fn dispatches(&self) -> impl Iterator<Item = Groups> {
        self.dispatches.iter().map(|(origin, count)| Groups {
            first: [0, 1, 2].map(|axis| self.first_group[axis] + origin[axis]),
            count,
        })
    }
}

/// Work-groups of one size along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    first: u64,
    groups: u64,
    size: u32,
    enqueued: u32,
}

/// The full groups of an axis, and the rest. If the kernel cannot tell, the rest is groups of one
/// work-item, which makes one shader serve every remainder.
fn runs(global: u64, local: u32, sees_groups: bool) -> [Run; 2] {
    let (full, rest) = (global / u64::from(local), global % u64::from(local));
    let last = match sees_groups {
        true => Run { first: full, groups: rest.min(1), size: rest as u32, enqueued: local },
        false => Run { first: global - rest, groups: rest, size: 1, enqueued: 1 },
    };
    [Run { first: 0, groups: full, size: local, enqueued: local }, last]
}

pub(super) fn sections(
    kernel: &Kernel,
    args: &[ArgValue],
    range: &NdRange,
    local: [u32; 3],
) -> Result<SmallVec<[Section; 1]>> {
    let traits = kernel.traits()?;
    let mut axes =
        [0, 1, 2].map(|axis| runs(range.global[axis], local[axis], traits.groups.is_seen));
    let width = regroup::width(kernel, &traits, range, local);
    let mut covered = range.global;
    if let Some(size) = width {
        let groups = range.global[0].div_ceil(size.into());
        let enqueued = if traits.groups.is_seen { local[0] } else { size };
        let whole = Run { first: 0, groups, size, enqueued };
        axes[0] = [whole, Run { groups: 0, ..whole }];
        covered[0] = groups.saturating_mul(size.into());
    }

    let mut facts = args::facts(kernel, args)?;
    facts.set(Facts::NO_OFFSET, range.offset == [0; 3]);
    let end = |axis: usize| range.offset[axis].saturating_add(covered[axis]);
    facts.set(Facts::SMALL_IDS, (0..3).all(|axis| end(axis) < 1 << 31));
    let mut variant = Variant::uniform(local, args::states(kernel, args)?, facts);
    variant.is_regrouped = width.is_some();

    let mut sections = SmallVec::new();
    let along = |axis: usize| axes[axis].iter().filter(|run| run.groups > 0);
    for &z in along(2) {
        for &y in along(1) {
            for &x in along(0) {
                sections.push(section(kernel, args, [x, y, z], &mut variant)?);
            }
        }
    }
    Ok(sections)
}

fn section(
    kernel: &Kernel,
    args: &[ArgValue],
    runs: [Run; 3],
    variant: &mut Variant,
) -> Result<Section> {
    let device = kernel.program.gpu.device;
    variant.local_size = runs.map(|run| run.size);
    variant.enqueued_local_size = runs.map(|run| run.enqueued);
    let first_group = runs.map(|run| run.first);
    // How many groups fit in scratch memory is known only once there is a shader, which must then
    // serve however the launch is cut. The same goes for how many fit in a submission's time.
    let may_be_cut = kernel.private_bytes()? > device.target().private_bytes.into()
        || !device.can(RuntimeCapabilities::LONG_SUBMISSIONS);
    let mut max_groups = MAX_GROUPS;
    loop {
        let sides = device.runtime().max_groups.map(u64::from);
        let dispatches = Parts::new(runs.map(|run| run.groups), sides, max_groups);
        let count = dispatches.count();
        if count > MAX_DISPATCHES {
            let reason = format!("the launch needs over {MAX_DISPATCHES} Vulkan dispatches");
            return Err(Error::OutOfResources(reason));
        }
        let is_whole = count == 1 && first_group == [0; 3];
        variant.facts.set(Facts::FIRST_GROUP_ZERO, is_whole && !may_be_cut);
        let KernelPipeline { pipeline, pending } = pipeline(kernel, args, variant)?;
        let group_items = u64::from(variant.local_size.iter().product::<u32>());
        let area = pipeline.interface.checks.as_ref().map_or(0, CheckPlan::group_bytes);
        let group_bytes = u64::from(pipeline.interface.scratch_bytes) * group_items + area;
        let fitting = (scratch::budget(device) / group_bytes.max(1)).max(1);
        if group_bytes == 0 || dispatches.largest() <= fitting {
            let scratch_bytes =
                (dispatches.largest() * group_bytes).next_multiple_of(shadows::ALIGNMENT);
            return Ok(Section {
                pipeline,
                pending,
                first_group,
                dispatches,
                group_items,
                scratch_bytes,
            });
        }
        max_groups = fitting;
    }
}

fn pipeline(kernel: &Kernel, args: &[ArgValue], variant: &Variant) -> Result<KernelPipeline> {
    if let Some(pipeline) = kernel.existing_pipeline(variant) {
        return Ok(pipeline);
    }
    if kernel.variants() == 0 {
        kernel.note_first_launch(variant);
    }
    let (mut rounded, mut total) = (variant.clone(), kernel.local_bytes()?);
    for (state, value) in rounded.arg_states.iter_mut().zip(args) {
        if let ArgValue::Local(_) = value {
            *state = size_class((*state).into()) as u32;
            total += u64::from(*state) + LOCAL_ALIGNMENT;
        }
    }
    let fits = total <= kernel.program.gpu.device.properties().local_memory.into();
    kernel.pipeline(if fits && kernel.variants() >= EXACT_VARIANTS { &rounded } else { variant })
}
