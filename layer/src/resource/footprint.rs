//! The memory that a command uses, and what becomes of it when the command fails.
//!
//! A failure is known only when the command has run, by which time later ones may have read its
//! results. Many applications also look at no event, and repeat a read that gave an error. So what
//! a failed command may have written is *poisoned*: every command that reads it fails too, and
//! poisons its own results, until a write, fill or copy has replaced it. Commands complete in an
//! order that respects their dependencies, and this is all settled as each completes.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use super::{Resource, ResourceState, claim, fetch, missing};
use crate::lock::Mutex;
use crate::region::merge;
use crate::{Direction, Error, Extent, Gpu, Layout, Result};

/// Until a command has failed, completing one costs only a look at this.
static ANY_POISON: AtomicBool = AtomicBool::new(false);

bitflags::bitflags! {
    /// What a command does with memory. With no flag, it only needs it on its device.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Usage: u8 {
        const READ = 1;
        /// It may write any part.
        const WRITE = 2;
        /// It writes every byte.
        const REPLACE = 2 | 4;
        /// It tells the checker itself which bits it initialises.
        const TRACKS = 8;
    }
}

impl From<Direction> for Usage {
    fn from(direction: Direction) -> Self {
        match direction {
            Direction::ToDevice => Self::REPLACE,
            Direction::ToHost => Self::READ,
        }
    }
}

/// A part of a resource, and what a command does with it.
#[derive(Clone)]
pub(crate) struct Use {
    pub resource: Arc<dyn Resource>,
    pub usage: Usage,
    /// From its first byte to its last.
    pub hull: Range<u64>,
    /// Its rows, if there are gaps between them.
    rows: Option<Box<(Layout, Extent)>>,
}

impl Use {
    pub fn range(resource: Arc<dyn Resource>, usage: Usage, hull: Range<u64>) -> Self {
        Self { resource, usage, hull, rows: None }
    }

    /// A box that is not empty.
    pub fn rect(resource: Arc<dyn Resource>, usage: Usage, layout: Layout, extent: Extent) -> Self {
        let ([layout, _], extent) = merge([layout; 2], extent);
        let rows = (extent[1] * extent[2] > 1).then(|| Box::new((layout, extent)));
        Self { resource, usage, hull: layout.offset..layout.end(extent), rows }
    }

    fn rows(&self) -> impl Iterator<Item = Range<u64>> {
        let whole = (Layout::at(self.hull.start), [self.hull.end - self.hull.start, 1, 1]);
        let (layout, [bytes, rows, slices]) = self.rows.as_deref().copied().unwrap_or(whole);
        let starts = (0..rows * slices).map(move |at| layout.advanced([0, at % rows, at / rows]));
        starts.map(move |row| row.offset..row.offset + bytes)
    }

    /// Why some of it is poisoned, if it is.
    fn poison(&self) -> Option<Error> {
        let poison = self.resource.state().poison.lock();
        let within = |range: Range<u64>| Some(poison.overlapping(range).next()?.1.clone());
        within(self.hull.clone()).and_then(|_| self.rows().find_map(within))
    }

    fn set_poison(&self, cause: &Error) {
        ANY_POISON.store(true, Ordering::Relaxed);
        self.resource.state().poison.lock().insert(self.hull.clone(), cause.clone());
    }

    fn clear_poison(&self) {
        let mut poison = self.resource.state().poison.lock();
        if poison.overlaps(&self.hull) {
            self.rows().for_each(|row| poison.remove(row));
        }
    }
}

/// All that a command uses.
#[derive(Clone, Default)]
pub(crate) struct Footprint {
    /// On the heap, since a command is moved many times on its way into a stream.
    uses: Vec<Use>,
    /// Whether it follows pointers that are not among its arguments.
    pub is_indirect: bool,
    /// Whether it uses memory of the runtime's that other queues use too, with no event between
    /// them: scratch memory, or the shadow of an image.
    pub takes_turns: bool,
    /// Whether its memory stays on other devices than its queue's.
    pub is_abroad: bool,
    /// Those of the commands that it was joined from, in order.
    steps: Option<Arc<[Self]>>,
}

impl Footprint {
    pub fn of(mut uses: Vec<Use>) -> Self {
        uses.retain(|used| !used.hull.is_empty());
        Self { uses, ..Self::default() }
    }

    pub fn add(&mut self, used: Use) {
        if !used.hull.is_empty() {
            self.uses.push(used);
        }
    }

    /// That of commands which run as one. Each range is listed once, so that enqueuing them takes
    /// no longer for many commands than for few.
    pub fn join(steps: Arc<[Self]>) -> Self {
        let uses = steps.iter().flat_map(|step| &step.uses);
        // What one step replaces, an earlier one may have read.
        let weakened = |used: &Use| used.usage & (Usage::READ | Usage::WRITE);
        let mut uses: Vec<_> =
            uses.map(|it| Use::range(it.resource.clone(), weakened(it), it.hull.clone())).collect();
        let identity = |used: &Use| Arc::as_ptr(&used.resource).addr();
        uses.sort_by_key(identity);
        uses.dedup_by(|next, kept| {
            let is_same = identity(next) == identity(kept);
            if is_same {
                kept.usage |= next.usage;
                kept.hull = kept.hull.start.min(next.hull.start)..kept.hull.end.max(next.hull.end);
            }
            is_same
        });
        let takes_turns = steps.iter().any(|step| step.takes_turns);
        Self { uses, takes_turns, steps: Some(steps), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.uses.is_empty()
    }

    /// Whether it uses a resource, or follows pointers that may lead there.
    pub fn may_reach(&self, state: &ResourceState) -> bool {
        self.is_indirect
            || self.uses.iter().any(|used| std::ptr::eq(used.resource.state(), state))
            || self.steps.iter().flat_map(|steps| &**steps).any(|step| step.is_indirect)
    }

    /// May wait for the device to free memory.
    pub fn allocate(&self, gpu: &'static Gpu) -> Result<()> {
        let mut here = self.uses.iter().filter(|_| !self.is_abroad);
        here.try_for_each(|used| used.resource.allocate(gpu))
    }

    /// Whether [`Self::fetch`] has nothing to move.
    pub fn is_resident(&self, gpu: &Gpu) -> bool {
        self.uses.iter().all(|it| missing(&*it.resource, gpu, &it.hull).is_empty())
    }

    /// Brings what it uses to a device. What it writes is then out of date on all others.
    pub fn fetch(&self, gpu: &'static Gpu) -> Result<()> {
        // All is fetched before any is claimed, since the uses of a copy may overlap.
        for Use { resource, usage, hull, rows } in &self.uses {
            let is_replaced = *usage == Usage::REPLACE && rows.is_none();
            if !is_replaced || resource.migration_unit(hull) != *hull {
                fetch(resource, gpu, hull)?;
            }
        }
        let written = self.uses.iter().filter(|used| used.usage.contains(Usage::WRITE));
        written.for_each(|used| claim(&*used.resource, gpu, &used.hull));
        Ok(())
    }

    /// Moves on the [version](ResourceState::version) of all that it may write.
    pub fn note_writes(&self) {
        for used in self.uses.iter().filter(|used| used.usage.contains(Usage::WRITE)) {
            used.resource.state().writes.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Tells the checker that all which it may write is initialised.
    pub fn note_initialized(&self) {
        let is_blind = |used: &&Use| used.usage & (Usage::WRITE | Usage::TRACKS) == Usage::WRITE;
        for used in self.uses.iter().filter(is_blind) {
            used.resource.state().initialized.note(used.hull.clone());
        }
    }

    /// Whether [`Self::propagate`] has anything to do.
    pub fn may_meet_poison(outcome: &Result<()>) -> bool {
        outcome.is_err() || ANY_POISON.load(Ordering::Relaxed)
    }

    /// Spreads and clears poison for a command that ends, and gives its real outcome.
    pub fn propagate(&self, outcome: Result<()>, addressable: &Addressable) -> Result<()> {
        if let Some(steps) = &self.steps {
            let outcomes = steps.iter().map(|step| step.propagate(outcome.clone(), addressable));
            return outcomes.fold(Ok(()), Result::and);
        }
        let reachable = if self.is_indirect { addressable.uses() } else { Vec::new() };
        let with = |usage| {
            self.uses.iter().chain(&reachable).filter(move |used| used.usage.contains(usage))
        };
        // A command whose wait list failed did not run, or else ran as it should.
        let own = outcome.clone().err().filter(|error| *error != Error::WaitListFailed);
        if let Some(cause) = own.or_else(|| with(Usage::READ).find_map(Use::poison)) {
            with(Usage::WRITE).for_each(|used| used.set_poison(&cause));
            return outcome.and(Err(cause));
        }
        outcome.inspect(|()| with(Usage::REPLACE).for_each(Use::clear_poison))
    }
}

/// The buffers of a context whose addresses the application knows, so that any kernel which follows
/// pointers may reach them.
#[derive(Default)]
pub(crate) struct Addressable(Mutex<Vec<Weak<dyn Resource>>>);

impl Addressable {
    pub fn add(&self, resource: &Arc<dyn Resource>) {
        let mut all = self.0.lock();
        // Pruning only when the list is full keeps the cost linear.
        if all.len() == all.capacity() {
            all.retain(|resource| resource.strong_count() > 0);
            let live = all.len();
            all.reserve(live);
        }
        all.push(Arc::downgrade(resource));
    }

    fn uses(&self) -> Vec<Use> {
        let whole = |resource: Arc<dyn Resource>| {
            let size = resource.packed_size();
            Use::range(resource, Usage::READ | Usage::WRITE, 0..size)
        };
        self.0.lock().iter().filter_map(Weak::upgrade).map(whole).collect()
    }
}
