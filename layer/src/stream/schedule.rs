//! When the open batch is submitted, short of being asked for.
//!
//! A submission costs the host as much as several commands, and the device a gap. But a command
//! that stays in the open batch may leave the device idle, and none completes before its batch does.

use std::time::{Duration, Instant};

/// In a burst of commands, a batch that is not full is submitted no sooner than this after the last.
const BURST_GAP: Duration = Duration::from_micros(50);
/// The gap grows to this share of the burst's length so far. The device then lags by little of the
/// whole, and a program that is slow to enqueue does not pay a submission for every command.
const GAP_SHARE: u32 = 8;
/// But no further than this. A submission that is later by as much again starts a new burst.
const LONGEST_GAP: Duration = Duration::from_micros(400);
/// A wait this soon after the first command since the last wait is *prompt*.
const PROMPT: Duration = Duration::from_micros(25);
/// After this many prompt waits in a row, the next is expected.
const STREAK: u32 = 4;
/// Each wait that was expected in vain doubles that number, up to this many times.
const MAX_MISSES: u32 = 8;
/// With more batches than this to run, the device has work enough whichever the host waits for.
const SHALLOW: u64 = 4;

/// What a command asks of its batch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Batching {
    Ordinary,
    /// It is meant to overlap others, which it can only within a batch. So it waits for company.
    Gathers,
    /// The application is likely to wait for it, having enqueued more to keep the device busy. So
    /// those commands go into the next batch.
    Awaited,
}

#[derive(Clone, Copy)]
struct Burst {
    start: Instant,
    /// When its next submission may be made.
    next: Instant,
}

impl Burst {
    fn goes_on(&self, now: Instant) -> bool {
        now < self.next + LONGEST_GAP
    }
}

#[derive(Default)]
pub(super) struct Schedule {
    /// A row of unasked submissions, unless a thread has waited since.
    burst: Option<Burst>,
    /// When a batch was last ended for the sake of an awaited command.
    split: Option<Instant>,
    /// When the first command since the last wait had been dealt with.
    first: Option<Instant>,
    /// Whether another has followed it. If not, holding it would have saved no submission.
    has_company: bool,
    prompt_waits: u32,
    misses: u32,
}

impl Schedule {
    /// Whether to submit a batch that is not full, to follow those still `running` with no gap.
    ///
    /// A program that launches a kernel and reads its result at once is better off with one
    /// submission for both. So while waits have been prompt, commands stay for the next.
    pub fn is_due(&mut self, now: Instant, running: impl FnOnce() -> u64) -> bool {
        self.has_company = self.first.is_some();
        let first = *self.first.get_or_insert(now);
        let is_held = self.expects_wait() && now - first < PROMPT;
        !is_held && self.burst.is_none_or(|burst| now >= burst.next) && running() <= 1
    }

    fn expects_wait(&self) -> bool {
        self.prompt_waits >= STREAK << self.misses
    }

    /// Notes a submission that was due, and ran from `start` to `end`.
    pub fn submitted(&mut self, start: Instant, end: Instant) {
        let since = self.burst.filter(|burst| burst.goes_on(start)).map_or(start, |it| it.start);
        let gap = ((end - since) / GAP_SHARE).clamp(BURST_GAP, LONGEST_GAP);
        self.burst = Some(Burst { start: since, next: end + gap });
        // The time was not the application's.
        self.first = self.first.map(|first| first + (end - start));
    }

    /// Whether the application is in the middle of a burst, and so will submit its batch itself.
    pub fn is_in_burst(&self, now: Instant) -> bool {
        self.burst.is_some_and(|burst| burst.goes_on(now))
    }

    /// Whether to end a batch that has an awaited command. A program that takes an event for every
    /// command must not pay a submission for each.
    pub fn splits(&mut self, now: Instant, running: u64) -> bool {
        let splits = running <= SHALLOW && self.split.is_none_or(|last| now - last >= BURST_GAP);
        if splits {
            self.split = Some(now);
        }
        splits
    }

    /// Notes that a thread begins to wait.
    pub fn waited(&mut self, now: Instant) {
        (self.burst, self.split) = (None, None);
        if let Some(first) = self.first.take() {
            let is_prompt = self.has_company && now - first < PROMPT;
            self.prompt_waits = if is_prompt { self.prompt_waits.saturating_add(1) } else { 0 };
        }
    }

    /// Notes that the completion thread found commands that nothing had submitted.
    pub fn neglected(&mut self, now: Instant) {
        let is_late = self.first.is_some_and(|first| now - first >= PROMPT);
        if is_late && self.expects_wait() && self.burst.is_none() {
            (self.prompt_waits, self.misses) = (0, MAX_MISSES.min(self.misses + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Program(Schedule, Instant);

    impl Program {
        fn new() -> Self {
            Self(Schedule::default(), Instant::now())
        }

        fn pass(&mut self, microseconds: u64) -> Instant {
            self.1 += Duration::from_micros(microseconds);
            self.1
        }

        /// Whether the command is submitted, which takes longer than a prompt wait allows.
        fn enqueue(&mut self, running: u64) -> bool {
            let start = self.pass(2);
            let is_due = self.0.is_due(start, || running);
            if is_due {
                let end = self.pass(30);
                self.0.submitted(start, end);
            }
            is_due
        }

        /// How many launches, each followed by a read, it takes until one waits for its read.
        fn rounds_until_held(&mut self) -> usize {
            let round = |_: &usize| {
                let is_held = !self.enqueue(0);
                assert!(!self.enqueue(1));
                self.0.waited(self.1);
                is_held
            };
            (0..100).find(round).unwrap()
        }
    }

    #[test]
    fn a_burst_is_submitted_at_intervals_while_the_device_is_short_of_work() {
        let mut program = Program::new();
        assert_eq!((0..100).filter(|_| program.enqueue(1)).count(), 4);
        assert!((0..100).all(|_| !program.enqueue(2)));
    }

    #[test]
    fn the_intervals_of_a_long_burst_grow_until_it_pauses() {
        let mut program = Program::new();
        let mut submissions = |commands, pause| {
            let enqueue = |_: &u32| {
                program.pass(pause);
                program.enqueue(0)
            };
            (0..commands).filter(enqueue).count()
        };
        assert_eq!(submissions(6, 80), 6);
        submissions(100, 80);
        assert_eq!(submissions(100, 80), 20);
        assert_eq!((submissions(1, 1000), submissions(5, 80)), (1, 5));
        assert!(program.0.is_in_burst(program.1));
        let later = program.pass(1000);
        assert!(!program.0.is_in_burst(later));
    }

    #[test]
    fn a_launch_waits_for_its_read_until_that_fails_to_come() {
        let mut program = Program::new();
        assert_eq!(program.rounds_until_held(), 4);
        assert!(!program.enqueue(0));
        let late = program.pass(1000);
        program.0.neglected(late);
        program.0.waited(late);
        assert_eq!(program.rounds_until_held(), 8);
    }

    #[test]
    fn a_launch_that_is_waited_for_alone_is_never_held() {
        let mut program = Program::new();
        for _ in 0..20 {
            assert!(program.enqueue(0));
            program.0.waited(program.1);
        }
    }

    #[test]
    fn a_long_run_of_commands_is_not_held_for_long() {
        let mut program = Program::new();
        program.rounds_until_held();
        assert_eq!((0..100).position(|_| program.enqueue(0)), Some(13));
    }

    #[test]
    fn awaited_commands_end_batches_only_now_and_then() {
        let Program(mut schedule, now) = Program::new();
        assert!(!schedule.splits(now, SHALLOW + 1) && schedule.splits(now, 1));
        assert!(!schedule.splits(now + BURST_GAP / 2, 1) && schedule.splits(now + BURST_GAP, 1));
    }
}
