//! A stream: one Vulkan queue, and the batches on their way through it.
//!
//! Work is recorded on the caller's thread into the open batch, which grows until it is
//! [due](schedule). Batch `n` signals a timeline semaphore with `n`. Nothing submitted ever waits
//! for the host, so submitted work always finishes, and any thread may block on it.
//!
//! A batch is *open* while it is recorded into, then *in flight*, and *retired* once its tasks are
//! complete. Barriers order the commands of one stream. Those of two run side by side, unless one
//! stream is told to [follow](order) a batch of the other.

mod batch;
mod clock;
mod completion;
mod descriptors;
mod downloads;
mod encoder;
mod hazards;
mod order;
mod retire;
mod schedule;
mod set;
mod submit;
mod timeline;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Condvar;

use crate::lock::{Guard, Mutex, Recording, Retiring};
use crate::logical::{LogicalDevice, MAX_STREAMS};
use crate::{Result, exit, threads};
use batch::Batch;
use clock::DeviceClock;
pub(crate) use completion::{Completion, Ready, Waiter};
use downloads::Downloads;
pub(crate) use encoder::Encoder;
pub(crate) use hazards::Stage;
use hazards::Unordered;
pub(crate) use schedule::Batching;
use schedule::Schedule;
pub(crate) use set::{Lease, Streams};
use timeline::Timeline;

/// How long the commands of an out-of-order queue wait for others to overlap, unless flushed.
const GATHER: Duration = Duration::from_millis(1);
/// Or until there are this many.
const GATHERED: usize = 16;
/// Where submissions have a time limit, a batch is submitted once it is expected to take this long.
/// The least limit known is ten times as much.
pub(crate) const BATCH_TIME: Duration = Duration::from_millis(50);
/// A batch is submitted once it holds this much temporary memory.
const BATCH_TEMPORARY_BYTES: u64 = 4 << 20;
/// Enqueuing waits for the device once it is this many batches ahead, which bounds memory.
const MAX_IN_FLIGHT: u64 = 32;
/// Or once they hold this much temporary memory, since one command may take more than a batch's.
const MAX_TEMPORARY_BYTES: u64 = 128 << 20;

pub(crate) struct Stream {
    logical: &'static LogicalDevice,
    /// All the streams of its device, and its place among them.
    set: &'static Streams,
    index: usize,
    state: Mutex<State, Recording>,
    timeline: Timeline,
    /// The last batch that was submitted. It changes only under the lock of `state`.
    submitted: AtomicU64,
    /// The last batch whose tasks are complete. It too changes only under that lock.
    retired: AtomicU64,
    /// The temporary memory of the batches that were submitted, and have not been recycled. One
    /// thread may go on retiring batches for as long as another adds them.
    temporary_bytes: AtomicU64,
    /// The last batch whose tasks have begun to end, or that is [presumed done](Ticket::presume_done).
    presumed: AtomicU64,
    /// For each other stream, the last batch that this one follows.
    followed: [AtomicU64; MAX_STREAMS],
    /// Held while tasks are completed, which keeps them in order.
    retiring: Mutex<DeviceClock, Retiring>,
    /// Wakes the completion thread.
    attention: Condvar,
    downloads: Mutex<Downloads>,
}

#[derive(Default)]
struct State {
    open: Option<Box<Batch>>,
    in_flight: VecDeque<Box<Batch>>,
    /// Batches whose tasks are complete, but which Vulkan may still count as pending.
    retired: VecDeque<Box<Batch>>,
    free: VecDeque<Box<Batch>>,
    /// The last batch that Vulkan has accepted. It lags only while a submission is being retried.
    accepted: u64,
    /// Whether a thread is retrying a submission. It will pass on the later batches too.
    is_retrying: bool,
    /// The last batch that needs the semaphore to complete its tasks.
    last_timed: u64,
    /// The last batch that something other than a blocked thread is waiting for.
    watched: u64,
    completion_thread: retire::Activity,
    /// Whether its device is being destroyed.
    is_closed: bool,
    schedule: Schedule,
    /// What the last batch left for the next to put a barrier after.
    unordered: Unordered,
}

type Locked<'a> = Guard<'a, State, Recording>;

/// Where a command was recorded: a batch of one stream.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    stream: &'static Stream,
    batch: u64,
}

impl Ticket {
    fn new(stream: &'static Stream, batch: u64) -> Self {
        Self { stream, batch }
    }

    pub fn stream(self) -> &'static Stream {
        self.stream
    }

    /// Makes sure that its batch has been submitted.
    pub fn flush(self) {
        self.stream.flush_to(self.batch);
    }

    /// Returns when Vulkan has its batch, or never will.
    pub fn hand_over(self) {
        self.stream.hand_over(self.batch);
    }

    /// Completes what can be completed, and makes sure that its batch is on its way.
    pub fn poll(self) {
        self.stream.poll(self.batch);
    }

    /// Has the completion thread complete its batch as soon as possible.
    pub fn watch(self) {
        self.stream.watch(self.batch);
    }

    /// Returns when the tasks of its batch are complete.
    pub fn wait(self) {
        self.stream.wait(self.batch, true);
    }

    /// As [`Self::wait`], but never spins.
    pub fn sleep(self) {
        self.stream.wait(self.batch, false);
    }
}

impl Stream {
    /// It is never dropped.
    fn start(set: &'static Streams, index: usize) -> Result<&'static Self> {
        let logical @ LogicalDevice { device, .. } = set.memory.logical;
        let family = device.runtime().queue_family;
        let valid_bits = device.probe.families[family].timestamp_valid_bits;
        let stream: &Self = Box::leak(Box::new(Self {
            logical,
            set,
            index,
            state: Mutex::default(),
            timeline: Timeline::new(set.memory)?,
            submitted: AtomicU64::new(0),
            retired: AtomicU64::new(0),
            temporary_bytes: AtomicU64::new(0),
            presumed: AtomicU64::new(0),
            followed: Default::default(),
            retiring: Mutex::new(DeviceClock::new(device.vk_limits().timestamp_period, valid_bits)),
            attention: Condvar::new(),
            downloads: Mutex::default(),
        }));
        threads::spawn("vkcl completion", || stream.run_completion_thread())?;
        Ok(stream)
    }

    /// How many batches have been submitted.
    pub fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    fn retired(&self) -> u64 {
        self.retired.load(Ordering::Acquire)
    }

    /// Records work that belongs to no task. The work must keep what it uses.
    pub fn record(&'static self, record: impl FnOnce(&mut Encoder)) -> Result<Ticket> {
        self.with_open_batch(Batching::Ordinary, |batch| record(&mut batch.encoder))
    }

    /// Records a task, which its batch will complete with the outcome of `record`. It is not taken
    /// if this fails, or if `record` returns `None`.
    pub fn record_task(
        &'static self,
        task: Arc<dyn Completion>,
        batching: Batching,
        record: impl FnOnce(&mut Encoder) -> Option<Result<()>>,
    ) -> Result<Ticket> {
        self.with_open_batch(batching, |batch| batch.record(task, record))
    }

    /// Has a task with no work completed after all recorded work. Gives `None`, once all recorded
    /// work is complete, if there is no batch to do that.
    pub fn attach_task(
        &'static self,
        task: Arc<dyn Completion>,
        batching: Batching,
        outcome: &Result<()>,
    ) -> Option<Ticket> {
        let mut state = self.state.lock();
        let State { open, in_flight, .. } = &mut *state;
        if let Some(last) = open.as_mut().or(in_flight.back_mut()) {
            last.attach(task, outcome.clone());
            last.is_awaited |= batching == Batching::Awaited;
            return Some(Ticket::new(self, last.value));
        }
        drop(state);
        // Another thread may have taken the last batch, and be completing its tasks.
        drop(self.retiring.lock());
        None
    }

    fn with_open_batch(
        &'static self,
        batching: Batching,
        record: impl FnOnce(&mut Batch),
    ) -> Result<Ticket> {
        self.follow_finished_work();
        let mut state = self.state.lock();
        if batching != Batching::Awaited
            && state.open.as_ref().is_some_and(|open| open.is_awaited && open.commands > 0)
            && state.schedule.splits(Instant::now(), self.running())
        {
            self.submit(&mut state);
        }
        let batch = self.open_batch(&mut state)?;
        record(batch);
        let (now, ticket) = (Instant::now(), Ticket::new(self, batch.value));
        batch.commands += 1;
        batch.is_awaited = batching == Batching::Awaited;
        batch.gathers_until =
            (batching == Batching::Gathers).then(|| batch.gathers_until.unwrap_or(now + GATHER));
        let is_gathering = batch.gathers_until.is_some() && batch.commands < GATHERED;
        if batch.is_full() || !is_gathering && state.schedule.is_due(now, || self.running()) {
            self.submit(&mut state);
            state.schedule.submitted(now, Instant::now());
        }
        Ok(ticket)
    }

    /// Begins one if there is none. The lock may be released meanwhile.
    fn open_batch<'a>(&self, state: &'a mut Locked) -> Result<&'a mut Batch> {
        // Under the lock, either the exit handler will see this work or this sees the handler.
        if exit::must_hold(exit::Stage::Closed) {
            state.unlocked(|| exit::hold(exit::Stage::Closed));
        }
        self.logical.check()?;
        let batch = match state.open.take() {
            Some(batch) => batch,
            None => self.begin_batch(state)?,
        };
        Ok(state.open.insert(batch))
    }

    fn begin_batch(&self, state: &mut State) -> Result<Box<Batch>> {
        let create = || Batch::new(self.set.memory, self.logical.family(self.index)).map(Box::new);
        let mut batch = state.free.pop_back().map_or_else(create, Ok)?;
        batch.value = self.submitted() + 1;
        batch.encoder.follow(state.unordered);
        self.wake_if_parked(state);
        Ok(batch)
    }

    /// How many batches the device has yet to finish.
    fn running(&self) -> u64 {
        self.submitted().saturating_sub(self.executed())
    }

    /// Whether the host is so far ahead that it should record no more.
    pub fn is_congested(&self) -> bool {
        self.submitted() > self.retired() + MAX_IN_FLIGHT
            || self.temporary_bytes.load(Ordering::Relaxed) > MAX_TEMPORARY_BYTES
    }

    /// If it is congested, waits for half of what is in flight, and frees what that held.
    pub fn throttle(&self) {
        if self.is_congested() {
            self.wait_to_free((self.retired() + self.submitted()).div_ceil(2));
        }
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
