//! Descriptions of work.

mod replay;

use std::sync::Arc;
use std::time::Duration;

use vkcl_system::float::as_application;
use vkcl_trace::{Activity, Category};

use crate::record::record;
use crate::resource::Footprint;
use crate::stream::{BATCH_TIME, Stream, Ticket};
use crate::transfer::Transfer;
use crate::{Context, Event, Gpu, Recorder, Result, RuntimeCapabilities, Use};

/// What the slowest devices copy in a nanosecond.
const BYTES_PER_NANOSECOND: u64 = 2;

/// Work for a queue. Making one has no effect.
#[derive(Clone)]
pub struct Command {
    pub(crate) work: Work,
    pub(crate) order: Order,
    pub(crate) footprint: Footprint,
    /// What must have ended before it starts, whatever the outcome.
    pub(crate) prerequisites: Vec<Event>,
    /// What it is to the trace, if there is one.
    pub(crate) activity: Option<Box<Activity>>,
    /// Whether the application gets its event.
    pub(crate) has_event: bool,
    /// How many it copies or fills.
    bytes: u64,
    /// Another way to do its work, on a device whose submissions have a time limit.
    pub(crate) sliceable: Option<Arc<dyn Sliceable>>,
}

/// Device work that may take longer than one submission is allowed to.
pub(crate) trait Sliceable: Send + Sync {
    /// `None` until work like it has been measured.
    fn expected_time(&self) -> Option<Duration>;
    /// Returns when it is complete.
    fn run_in_slices(self: Arc<Self>, stream: &'static Stream) -> Result<()>;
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
            footprint: Footprint::default(),
            prerequisites: Vec::new(),
            activity: None,
            has_event: true,
            bytes: 0,
            sliceable: None,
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
        Self::new(Work::Host(Arc::new(move |_| as_application(&function))))
    }

    /// Host work that is quick and never waits.
    pub(crate) fn brief(run: impl Fn(&'static Gpu) -> Result<()> + Send + Sync + 'static) -> Self {
        Self::new(Work::Brief(Arc::new(run)))
    }

    /// Work that is [recorded](crate::record::Record). The closure lives until the work is complete,
    /// so what it captures stays alive.
    pub(crate) fn device(
        record: impl Fn(&mut Recorder) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        Self::new(Work::Device(Arc::new(record)))
    }

    /// A transfer to or from the memory that `used` names.
    pub(crate) fn of_transfer(transfer: Arc<Transfer>, used: Use) -> Self {
        let bytes = transfer.host.size();
        Self::new(Work::Transfer(transfer)).moving(bytes).using(used)
    }

    /// Has memory allocated on the queue's device, and migrated there, before the command runs.
    pub(crate) fn using(mut self, used: Use) -> Self {
        self.footprint.add(used);
        self
    }

    /// Replaces all that it was said to use.
    pub(crate) fn using_only(self, used: Use) -> Self {
        Self { footprint: Footprint::default(), ..self }.using(used)
    }

    /// Names it for the trace. A launch keeps the name of its kernel.
    pub fn named(mut self, category: Category, name: &str) -> Self {
        if vkcl_trace::enabled() && self.activity.as_ref().is_none_or(|it| it.name.is_empty()) {
            let bytes = self.activity.map_or(0, |activity| activity.bytes);
            self.activity =
                Some(Box::new(Activity { bytes, ..Activity::new(category, name.into()) }));
        }
        self
    }

    /// Notes that the application will not have its event, and so cannot wait for it alone or ask
    /// for its times.
    pub fn without_event(self) -> Self {
        Self { has_event: false, ..self }
    }

    /// What it adds to the time of a batch, or `None` if it must run in slices.
    pub(crate) fn expected_time(&self, gpu: &Gpu) -> Option<Duration> {
        match &self.sliceable {
            _ if gpu.device.can(RuntimeCapabilities::LONG_SUBMISSIONS) => Some(Duration::ZERO),
            Some(work) => work.expected_time().filter(|&time| time <= BATCH_TIME),
            None => Some(Duration::from_nanos(self.bytes / BYTES_PER_NANOSECOND)),
        }
    }

    /// Says how many bytes it moves.
    pub(crate) fn moving(mut self, bytes: u64) -> Self {
        self.bytes = bytes;
        let activity = || Activity { bytes, ..Activity::new(Category::Transfer, String::new()) };
        self.activity = vkcl_trace::enabled().then(|| Box::new(activity()));
        self
    }

    /// Gives a new object its contents, on the first device and outside any queue. Host memory is
    /// not used after the call, and every later command sees the result.
    pub(crate) fn run_at_creation(self, context: &Context) -> Result<()> {
        let gpu = context.gpus()[0];
        self.footprint.allocate(gpu)?;
        if context.migration().is_some() {
            self.footprint.fetch(gpu)?;
        }
        self.run_alone(gpu, gpu.home_stream())
    }

    /// Does its work for no task. It is not ordered after device work unless it is device work.
    pub(crate) fn run_alone(&self, gpu: &'static Gpu, stream: &'static Stream) -> Result<()> {
        match &self.work {
            Work::Nothing => Ok(()),
            Work::Device(work) => {
                record(gpu, stream, &|recorder| recorder.run(work)).map(Ticket::presume_done)
            }
            Work::Transfer(transfer) => transfer.run(gpu, stream),
            Work::Brief(run) | Work::Host(run) => run(gpu),
        }
    }
}

impl Recorder<'_> {
    /// Records work, and keeps it until it is complete.
    pub fn run(&mut self, work: &DeviceWork) -> Result<()> {
        self.keep_shared(work.clone());
        work(self)
    }
}
