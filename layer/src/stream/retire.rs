//! Completing the tasks of finished batches.
//!
//! A thread that waits does this itself. The completion thread does it for the rest: promptly when
//! a callback or another command is waiting, and otherwise on a slow tick, since waking it for
//! every submission would cost more than the submission.

use std::mem::take;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::{Batch, Ready, State, Stream, Ticket};
use crate::{exit, threads};

const TICK: Duration = Duration::from_millis(1);
/// The completion thread stops ticking after this many ticks with no work.
const IDLE_TICKS: u32 = 50;

/// What the completion thread is doing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Activity {
    #[default]
    Ticking,
    /// It sleeps until it is woken.
    Parked,
    /// It may be calling Vulkan.
    Completing,
}

/// The next batch to complete.
enum Finished {
    Own(Box<Batch>),
    /// One of another stream, which the next of this one follows.
    Followed(Ticket),
}

impl Batch {
    fn unretired_wait(&self) -> Option<Ticket> {
        self.waits.iter().copied().find(|wait| wait.stream.retired() < wait.batch)
    }
}

impl State {
    /// The first batch that still holds memory.
    fn oldest(&self) -> Option<u64> {
        let oldest = self.retired.front().or(self.in_flight.front()).or(self.open.as_ref());
        oldest.map(|batch| batch.value)
    }
}

impl Stream {
    /// Returns when the tasks of a batch are complete.
    pub(super) fn wait(&self, batch: u64, may_spin: bool) {
        let (is_timed, has_retired) = {
            let mut state = self.state.lock();
            state.schedule.waited(Instant::now());
            if batch > self.submitted() {
                self.submit(&mut state);
            }
            (state.last_timed > self.timeline.signalled(), !state.retired.is_empty())
        };
        // The device should have all the work that there is, while this thread adds none.
        if self.executed() < batch {
            self.flush_all();
        }
        if has_retired {
            // This is free while the device works, and would delay the caller afterwards.
            self.poll_semaphore();
            self.reclaim();
        }
        self.await_batch(batch, is_timed, may_spin);
        // The driver may be torn down before the exit's next handler could wait for the rest.
        if exit::has_begun() {
            self.block_on(batch, Duration::MAX);
        }
        self.retire();
    }

    /// Returns when all recorded work is complete, and has let go of what it used.
    pub fn finish(&self) {
        self.flush();
        self.wait_to_free(self.submitted());
    }

    /// Returns when a submitted batch is complete, and has let go of what it used.
    pub(super) fn wait_to_free(&self, last: u64) {
        self.wait(last, true);
        self.block_on(last, Duration::MAX);
        self.reclaim();
    }

    /// Whether no batch holds memory.
    pub fn is_idle(&self) -> bool {
        self.state.lock().oldest().is_none()
    }

    /// Whether it is idle, and its completion thread has finished with the last batch too.
    pub fn is_at_rest(&self) -> bool {
        let state = self.state.lock();
        state.oldest().is_none() && state.completion_thread != Activity::Completing
    }

    /// Destroys its Vulkan objects and ends its thread, unless that has been done.
    ///
    /// # Safety
    /// It is at rest, its device is idle, and no context is left that could give it work.
    pub unsafe fn close(&self) {
        let mut state = self.state.lock();
        if std::mem::replace(&mut state.is_closed, true) {
            return;
        }
        let batches = (state.open.take(), take(&mut state.retired), take(&mut state.free));
        self.attention.notify_all();
        drop(state);
        drop(batches);
        // SAFETY: as the caller promised.
        unsafe { self.close_timeline() };
    }

    pub(super) fn poll(&self, batch: u64) {
        self.flush_to(batch);
        self.poll_semaphore();
        self.retire();
        // The end of a batch that it follows is not seen here when it happens.
        self.mark_running(&mut self.state.lock());
    }

    pub(super) fn watch(&self, batch: u64) {
        let mut state = self.state.lock();
        if batch > state.watched {
            state.watched = batch;
            self.attention.notify_one();
        }
    }

    /// As [`Self::finish`], for the exit. False if the deadline came first. That includes the wait
    /// for the lock, which this very thread may hold if it exits from a signal handler.
    pub fn drain(&self, deadline: Instant) -> bool {
        while let Some(mut state) = self.state.try_lock_until(deadline) {
            let is_idle = state.oldest().is_none();
            if is_idle && state.completion_thread != Activity::Completing {
                return true;
            }
            self.submit(&mut state);
            drop(state);
            let left = deadline.saturating_duration_since(Instant::now());
            if left.is_zero() || !self.block_on(self.submitted(), left) {
                break;
            }
            self.retire();
            if is_idle {
                std::thread::sleep(TICK);
            }
        }
        false
    }

    fn retire(&self) {
        let mut ready = Ready::default();
        self.retire_to(u64::MAX, &mut ready);
        ready.resume_all();
        self.reclaim();
    }

    /// Completes the finished batches up to `last`, each after those that it follows.
    fn retire_to(&self, last: u64, ready: &mut Ready) {
        let mut clock = self.retiring.lock();
        while let Some(next) = self.next_finished(last) {
            let mut batch = match next {
                Finished::Own(batch) => batch,
                Finished::Followed(Ticket { stream, batch }) => {
                    clock.unlocked(|| {
                        // This is over at once, unless the device was given up meanwhile.
                        stream.block_on(batch, Duration::MAX);
                        stream.retire_to(batch, ready);
                    });
                    continue;
                }
            };
            // Other threads may see its tasks end, and enqueue more, before it counts as retired.
            self.presumed.fetch_max(batch.value, Ordering::AcqRel);
            if batch.has_overrun() {
                self.set.overruns.fetch_add(1, Ordering::Relaxed);
            }
            batch.complete(&mut clock, ready);
            let mut state = self.state.lock();
            self.retired.store(batch.value, Ordering::Release);
            state.retired.push_back(batch);
            self.mark_running(&mut state);
        }
    }

    /// Tells the oldest batch in flight that it is running, if all before it are complete.
    pub(super) fn mark_running(&self, state: &mut State) {
        let oldest = state.in_flight.front_mut().filter(|batch| batch.value == self.retired() + 1);
        if let Some(batch) = oldest.filter(|batch| batch.unretired_wait().is_none()) {
            batch.mark_running();
        }
    }

    fn next_finished(&self, last: u64) -> Option<Finished> {
        let signalled = self.timeline.signalled();
        let mut state = self.state.lock();
        let oldest = state.in_flight.front().filter(|batch| batch.value <= last)?;
        if oldest.value > signalled && (oldest.needs_semaphore() || oldest.value > self.executed())
        {
            return None;
        } else if let Some(followed) = oldest.unretired_wait() {
            return Some(Finished::Followed(followed));
        }
        state.in_flight.pop_front().map(Finished::Own)
    }

    /// Recycles the batches that Vulkan has let go of.
    fn reclaim(&self) {
        let signalled = self.timeline.signalled();
        let mut state = self.state.lock();
        let count = state.retired.partition_point(|batch| batch.value <= signalled);
        if count > 0 {
            let mut batches: SmallVec<[_; 2]> = state.retired.drain(..count).collect();
            let freed = batches.iter().map(|batch| batch.encoder.temporary_bytes).sum();
            state.unlocked(|| batches.retain(|batch| batch.reset().is_ok()));
            self.temporary_bytes.fetch_sub(freed, Ordering::Relaxed);
            state.free.extend(batches);
        }
    }

    pub(super) fn wake_if_parked(&self, state: &mut State) {
        if state.completion_thread == Activity::Parked {
            state.completion_thread = Activity::Ticking;
            self.attention.notify_one();
        }
    }

    pub(super) fn run_completion_thread(&self) {
        exit::exempt_thread();
        let complete_one = || {
            let Some(oldest) = self.next_to_complete() else { return Ok(false) };
            self.flush_unasked(oldest);
            self.block_on(oldest, Duration::MAX);
            self.flush_unasked(oldest);
            self.poll(oldest);
            Ok(true)
        };
        // Callbacks and later commands depend on this thread, so it outlives a panic.
        while threads::catch_panic(complete_one).unwrap_or(true) {}
    }

    /// Submits the open batch. One that gathers commands gets its time first, unless it is needed.
    ///
    /// During a burst it is left alone until it is the `oldest`: the application would meet the lock
    /// and sleep, which costs it several submissions.
    fn flush_unasked(&self, oldest: u64) {
        let (mut state, now) = (self.state.lock(), Instant::now());
        if state.open.is_some() && state.watched <= self.retired() {
            if oldest <= self.submitted() && state.schedule.is_in_burst(now) {
                return;
            }
            state.schedule.neglected(now);
        }
        if let Some(deadline) = state.open.as_ref().and_then(|batch| batch.gathers_until) {
            let is_unwatched = |state: &mut State| state.watched <= self.retired();
            self.attention.wait_while_until(state.for_waiting(), is_unwatched, deadline);
        }
        self.submit(&mut state);
    }

    /// Sleeps until a batch is watched, or has been left alone for a tick. `None` once it is closed.
    fn next_to_complete(&self) -> Option<u64> {
        let mut state = self.state.lock();
        let mut ticks = 0;
        while !state.is_closed {
            let is_watched = state.watched > self.retired();
            match state.oldest() {
                Some(oldest) if is_watched || ticks > 0 => {
                    state.completion_thread = Activity::Completing;
                    return Some(oldest);
                }
                None if ticks >= IDLE_TICKS => {
                    state.completion_thread = Activity::Parked;
                    self.attention.wait(state.for_waiting());
                    ticks = 0;
                }
                _ => {
                    state.completion_thread = Activity::Ticking;
                    self.attention.wait_for(state.for_waiting(), TICK);
                    ticks += 1;
                }
            }
        }
        None
    }
}
