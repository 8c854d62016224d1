//! Descriptions of work.

use std::sync::Arc;

use smallvec::SmallVec;
use vkcl_trace::{Activity, Category};

use crate::transfer::Transfer;
use crate::{Access, Event, Gpu, Recorder, Resource, Result, resource};

/// Work for a queue. Making one has no effect.
#[derive(Clone)]
pub struct Command {
    pub(crate) work: Work,
    pub(crate) order: Order,
    uses: SmallVec<[(Arc<dyn Resource>, Access); 4]>,
    /// What must have ended before it starts, whatever the outcome.
    pub(crate) prerequisites: Vec<Event>,
    /// What it is to the trace, if there is one.
    pub(crate) activity: Option<Box<Activity>>,
}

pub(crate) type DeviceWork = Arc<dyn Fn(&mut Recorder) -> Result<()> + Send + Sync>;
type HostWork = Arc<dyn Fn(&'static Gpu) -> Result<()> + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Work {
    Nothing,
    Device(DeviceWork),
    Transfer(Arc<Transfer>),
    /// It is quick and never waits, so any thread may do it in passing.
    Brief(HostWork),
    Host(HostWork),
}

/// A command's place among the others of an out-of-order queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Free,
    Marker,
    Barrier,
}

impl Command {
    pub(crate) fn new(work: Work) -> Self {
        Self {
            work,
            order: Order::Free,
            uses: SmallVec::new(),
            prerequisites: Vec::new(),
            activity: None,
        }
    }

    /// Does nothing. With no wait list, it waits for all earlier commands of its queue.
    pub fn marker() -> Self {
        Self { order: Order::Marker, ..Self::nothing() }
    }

    /// A marker that all later commands of its queue wait for.
    pub fn barrier() -> Self {
        Self { order: Order::Barrier, ..Self::nothing() }
    }

    /// Does nothing, and waits only as any other command does.
    pub fn nothing() -> Self {
        Self::new(Work::Nothing)
    }

    /// Calls a function on the host. It may run on any thread, with no lock held.
    pub fn host(function: impl Fn() -> Result<()> + Send + Sync + 'static) -> Self {
        Self::new(Work::Host(Arc::new(move |_| function())))
    }

    /// Host work that is quick and never waits.
    pub(crate) fn brief(run: impl Fn(&'static Gpu) -> Result<()> + Send + Sync + 'static) -> Self {
        Self::new(Work::Brief(Arc::new(run)))
    }

    /// Work that is recorded into the device's command buffer. The closure lives until the work is
    /// complete, so what it captures stays alive. It must call [`Recorder::access`] before each
    /// Vulkan command, and may not wait for the device.
    pub(crate) fn device(
        record: impl Fn(&mut Recorder) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Work::Device(Arc::new(record)))
    }

    /// Has `resource` allocated on the queue's device, and migrated there, before the command runs.
    pub(crate) fn using(mut self, resource: Arc<dyn Resource>, access: Access) -> Self {
        self.uses.push((resource, access));
        self
    }

    /// Uses all that some other commands do, and each resource once.
    pub(crate) fn using_all(mut self, others: &[Self]) -> Self {
        self.uses.extend(others.iter().flat_map(|other| other.uses.iter().cloned()));
        let identity = |resource: &Arc<dyn Resource>| Arc::as_ptr(resource).addr();
        self.uses.sort_by_key(|(resource, access)| (identity(resource), *access == Access::Read));
        self.uses.dedup_by_key(|(resource, _)| identity(resource));
        self
    }

    /// Names it for the trace. A launch keeps the name of its kernel.
    pub fn named(mut self, category: Category, name: &str) -> Self {
        if vkcl_trace::enabled() && self.activity.as_ref().is_none_or(|it| it.name.is_empty()) {
            let bytes = self.activity.map_or(0, |activity| activity.bytes);
            self.activity = Some(Box::new(Activity { category, name: name.to_owned(), bytes }));
        }
        self
    }

    /// Tells the trace how many bytes it moves.
    pub(crate) fn moving(mut self, bytes: u64) -> Self {
        let activity = || Activity { category: Category::Transfer, name: String::new(), bytes };
        self.activity = vkcl_trace::enabled().then(|| Box::new(activity()));
        self
    }

    /// May wait for the device to free memory.
    pub(crate) fn allocate(&self, gpu: &'static Gpu) -> Result<()> {
        self.uses.iter().try_for_each(|(resource, _)| resource.allocate(gpu))
    }

    pub(crate) fn uses_memory(&self) -> bool {
        !self.uses.is_empty()
    }

    /// Whether [`Self::fetch`] has nothing to move.
    pub(crate) fn is_resident(&self, gpu: &Gpu) -> bool {
        self.uses.iter().all(|(resource, _)| resource.residency().source(gpu).is_none())
    }

    /// Brings what it uses to a device. What it writes is then out of date on all others.
    pub(crate) fn fetch(&self, gpu: &'static Gpu) -> Result<()> {
        self.uses.iter().try_for_each(|(used, access)| resource::fetch(used, gpu, *access))
    }

    /// Does its work for no task. It is not ordered after device work unless it is device work.
    pub(crate) fn run_alone(&self, gpu: &'static Gpu) -> Result<()> {
        match &self.work {
            Work::Nothing => Ok(()),
            Work::Device(record) => gpu.record(|recorder| recorder.run(record)).map(drop),
            Work::Transfer(transfer) => transfer.run(gpu),
            Work::Brief(run) | Work::Host(run) => run(gpu),
        }
    }
}

impl Recorder {
    /// Records work, and keeps it until it is complete.
    pub fn run(&mut self, work: &DeviceWork) -> Result<()> {
        self.keep(work.clone());
        work(self)
    }
}
