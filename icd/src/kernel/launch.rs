//! Launching kernels.

use opencl_sys::*;
use vkcl_layer::{ArgValue, Command, NdRange};

use super::{Instance, Kernel};
use crate::abi::{Handle, List, OutList, Result, WorkSizes, ensure, error};
use crate::enqueue::Events;
use crate::queue::Queue;

/// The entries of a list, padded to three, unless it is null.
fn triple(list: List<usize>, padding: u64) -> Option<[u64; 3]> {
    let entry = |axis| list.get(axis).map_or(padding, |size| size as u64);
    (!list.is_null()).then(|| std::array::from_fn(entry))
}

fn divides(local: [u64; 3], global: [u64; 3]) -> bool {
    (0..3).all(|axis| global[axis].is_multiple_of(local[axis]))
}

/// The sizes of a launch as the application gives them, padded to three.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub dimensions: u32,
    pub offset: [u64; 3],
    pub global: [u64; 3],
    pub local: Option<[u64; 3]>,
}

impl Sizes {
    pub fn new(given: WorkSizes) -> Result<Self> {
        let dimensions = given.global.count();
        ensure!(
            (1..=3).contains(&dimensions),
            CL_INVALID_WORK_DIMENSION,
            "work_dim is {dimensions}, not 1, 2 or 3"
        );
        // No global size means no work.
        Ok(Self { dimensions, offset: [0; 3], global: [0, 1, 1], local: None }.with(given))
    }

    /// These, with each list that is not null in place of its own.
    pub fn with(self, WorkSizes { offset, global, local }: WorkSizes) -> Self {
        Self {
            dimensions: self.dimensions,
            offset: triple(offset, 0).unwrap_or(self.offset),
            global: triple(global, 1).unwrap_or(self.global),
            local: triple(local, 1).or(self.local),
        }
    }

    /// Whether all work-groups have the same size.
    pub fn is_uniform(&self) -> bool {
        self.local.is_none_or(|local| divides(local, self.global))
    }
}

impl Instance {
    pub(super) fn range(&self, sizes: Sizes) -> Result<NdRange> {
        let Sizes { dimensions, offset, global, local } = sizes;
        ensure!(
            (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
            "global_work_offset {offset:?} plus global_work_size {global:?} does not fit in size_t"
        );
        let local = self.local_size(global, local)?;
        Ok(NdRange { dimensions, offset, global, local })
    }

    pub(super) fn command(&self, values: Vec<ArgValue>, range: &NdRange) -> Result<Command> {
        let add = |sum: u64, value: &ArgValue| match value {
            ArgValue::Local(size) => sum.saturating_add(*size),
            _ => sum,
        };
        let (wanted, limit) =
            (values.iter().fold(0, add), self.device.layer.properties().local_memory);
        ensure!(
            wanted <= limit.into(),
            CL_OUT_OF_RESOURCES,
            "the local arguments take {wanted} bytes but the device has {limit}"
        );
        Ok(Command::launch(&self.layer, values, range)?)
    }

    /// Checks the local size that the application gave or the kernel requires, if there is one.
    fn local_size(&self, global: [u64; 3], given: Option<[u64; 3]>) -> Result<Option<[u32; 3]>> {
        let info = &self.definition().info;
        let required = info.required_size.map(|size| size.map(u64::from));
        let Some(local) = given.or(required) else { return Ok(None) };
        ensure!(
            required.is_none_or(|required| required == local),
            CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size is {local:?} but the kernel requires {:?}",
            required.unwrap_or_default()
        );
        ensure!(
            !local.contains(&0),
            CL_INVALID_WORK_GROUP_SIZE,
            "local_work_size is {local:?}, with a zero in it"
        );
        ensure!(
            !info.uniform_groups || divides(local, global),
            CL_INVALID_WORK_GROUP_SIZE,
            "the local size {local:?} does not divide global_work_size {global:?}"
        );
        let limits = self.device.layer.properties().max_work_item_sizes;
        ensure!(
            (0..3).all(|axis| local[axis] <= limits[axis].into()),
            CL_INVALID_WORK_ITEM_SIZE,
            "the local size {local:?} exceeds CL_DEVICE_MAX_WORK_ITEM_SIZES, which is {limits:?}"
        );
        let limit = self.layer.max_work_group_size();
        ensure!(
            local.iter().product::<u64>() <= limit.into(),
            CL_INVALID_WORK_GROUP_SIZE,
            "the local size {local:?} has more than the {limit} work-items of CL_KERNEL_WORK_GROUP_SIZE"
        );
        Ok(Some(local.map(|size| size as u32)))
    }
}

fn launch_with(
    queue: &Queue,
    kernel: Handle<Kernel>,
    range: impl FnOnce(&Instance) -> Result<NdRange>,
) -> Result<Command> {
    let kernel = queue.context.member(kernel, "kernel")?;
    let instance = kernel.on(&queue.device)?;
    let values = kernel.values(&queue.device)?;
    instance.command(values, &range(instance)?)
}

fn launch(queue: &Queue, kernel: Handle<Kernel>, sizes: WorkSizes) -> Result<Command> {
    launch_with(queue, kernel, |instance| instance.range(Sizes::new(sizes)?))
}

pub fn enqueue_nd_range_kernel(
    command_queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    sizes: WorkSizes,
    events: Events,
) -> Result {
    let queue = command_queue.get("command_queue")?;
    let command = launch(&queue, kernel, sizes)?;
    queue.enqueue(CL_COMMAND_NDRANGE_KERNEL, command, events)
}

pub fn enqueue_task(
    command_queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    events: Events,
) -> Result {
    let queue = command_queue.get("command_queue")?;
    let command = launch_with(&queue, kernel, |instance| {
        let local = instance.local_size([1; 3], Some([1; 3]))?;
        Ok(NdRange { dimensions: 1, offset: [0; 3], global: [1; 3], local })
    })?;
    queue.enqueue(CL_COMMAND_TASK, command, events)
}

pub fn get_kernel_suggested_local_work_size(
    command_queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    WorkSizes { offset, global, local: suggested }: WorkSizes<OutList<usize>>,
) -> Result {
    let queue = command_queue.get("command_queue")?;
    let kernel = queue.context.member(kernel, "kernel")?;
    let instance = kernel.on(&queue.device)?;
    kernel.values(&queue.device)?;
    let range = instance.range(Sizes::new(WorkSizes { offset, global, local: List::NULL })?)?;
    if range.global.contains(&0) {
        return Err(error!(
            CL_INVALID_GLOBAL_WORK_SIZE,
            "global_work_size is NULL or has a zero in it"
        ));
    }
    ensure!(!suggested.is_null(), CL_INVALID_VALUE, "suggested_local_work_size is NULL");
    let local = range.local.unwrap_or_else(|| instance.layer.suggest_local_size(range.global));
    suggested.fill(&local.map(|size| size as usize));
    Ok(())
}
