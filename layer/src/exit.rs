//! Leaving the process while work is in flight, or while other threads are starting more.
//!
//! `exit` destroys the Vulkan driver's globals while its threads and ours may be using them. So an
//! exit handler holds the application's other threads back, and gives work time to finish.
//! Handlers run latest first, and a driver registers destructors at any time, even while it
//! compiles. But the exiting thread's thread-local destructors run before them all, and one of
//! those registers our handler again.
//!
//! Nothing is shut down, so the application's own exit handlers may still use every object. One of
//! them may also wait for a thread that is held, so threads are held only for a while. That is long
//! once the driver's own destructors are next, since a busy GPU can keep those for seconds.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, AtomicU64};
use std::time::{Duration, Instant};

use vkcl_system::now;

/// How long unfinished work may delay the exit.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long other threads are held after that. A process that is still alive is waiting for them.
const HOLD: Duration = Duration::from_secs(2);
/// The same two limits where passing them is likely to crash: while a thread is in the driver, and
/// while the driver is torn down.
const LAST_RESORT: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(1);

/// How far the exit has come.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    /// Work that has been enqueued runs on, but other threads start nothing new.
    Draining = 1,
    /// Other threads record nothing either, and no Vulkan object is destroyed any more.
    Closed = 2,
}

/// Waits for all work. False if the deadline came first.
type Drain = fn(Instant) -> bool;

/// The process that opened a device, since a forked child has none of its threads.
static OWNER: OnceLock<(u32, Drain)> = OnceLock::new();
static STAGE: AtomicU8 = AtomicU8::new(0);
/// When held threads go on.
static RELEASE_AT: AtomicU64 = AtomicU64::new(u64::MAX);
/// How many [`DriverCall`]s are under way.
static DRIVER_CALLS: AtomicU32 = AtomicU32::new(0);

/// Its thread may be ending alone, so it only puts the handler first in line.
struct Watch;

impl Drop for Watch {
    fn drop(&mut self) {
        vkcl_system::process::at_exit(handler);
    }
}

thread_local! {
    static WATCH: Watch = const { Watch };
    static IS_EXEMPT: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn install_handler(drain: Drain) {
    let is_first = OWNER.set((std::process::id(), drain)).is_ok();
    vkcl_system::process::at_exit(if is_first { last_handler } else { handler });
}

/// Notes that the driver has compiled a shader. Its first shaders register most of its destructors,
/// and the exiting thread may be one that never calls vkcl, and so is not watched.
pub(crate) fn note_compile() {
    static COMPILES: AtomicU64 = AtomicU64::new(1);
    if COMPILES.fetch_add(1, Relaxed).is_power_of_two() {
        vkcl_system::process::at_exit(handler);
    }
}

/// Notes that this thread uses vkcl, and may be the one that exits.
pub(crate) fn watch_thread() {
    let _ = WATCH.try_with(|_| {});
}

/// Notes that the exit needs this thread, which is therefore never held.
pub(crate) fn exempt_thread() {
    IS_EXEMPT.set(true);
}

#[inline]
pub(crate) fn has_begun() -> bool {
    STAGE.load(Relaxed) != 0
}

/// Whether this thread must [`hold`].
#[inline]
pub(crate) fn must_hold(stage: Stage) -> bool {
    STAGE.load(SeqCst) >= stage as u8 && !IS_EXEMPT.get() && now() < RELEASE_AT.load(Relaxed)
}

/// Keeps this thread here if another is ending the process, and has reached a stage.
#[inline]
pub(crate) fn hold(stage: Stage) {
    while must_hold(stage) {
        std::thread::sleep(10 * POLL);
    }
}

/// A call that uses the driver's globals. The exit waits until it is dropped.
pub(crate) struct DriverCall(());

impl DriverCall {
    /// Counting comes before looking at the stage, and the handler does the reverse, so one of the
    /// two sees the other.
    fn count() -> Self {
        DRIVER_CALLS.fetch_add(1, SeqCst);
        Self(())
    }

    /// For a call that creates something. It is held if the process is exiting.
    pub fn to_create() -> Self {
        Self::held_from(Stage::Draining)
    }

    /// The same for a short one, which work that is draining may need, or may wait for under a lock.
    pub fn brief() -> Self {
        Self::held_from(Stage::Closed)
    }

    fn held_from(stage: Stage) -> Self {
        loop {
            let call = Self::count();
            if !must_hold(stage) {
                return call;
            }
            drop(call);
            hold(stage);
        }
    }

    /// For a call that destroys something, or waits a little. `None` if the driver may have been torn down, so that
    /// its objects are best left alone.
    pub fn to_destroy() -> Option<Self> {
        Some(Self::count()).filter(|_| STAGE.load(SeqCst) < Stage::Closed as u8)
    }
}

impl Drop for DriverCall {
    fn drop(&mut self) {
        DRIVER_CALLS.fetch_sub(1, SeqCst);
    }
}

/// It runs once for each time that it was registered, and so also waits for the work of the
/// application's handlers in between.
extern "C" fn handler() {
    static GAVE_UP: AtomicBool = AtomicBool::new(false);
    if vkcl_system::process::has_lost_its_threads() {
        return;
    }
    exempt_thread();
    let owner = OWNER.get().filter(|(process, _)| *process == std::process::id());
    let start = Instant::now();
    let drain = || {
        if let Some((_, drain)) = owner
            && !GAVE_UP.load(Relaxed)
        {
            while DRIVER_CALLS.load(SeqCst) > 0 && start.elapsed() < LAST_RESORT {
                std::thread::sleep(POLL);
            }
            GAVE_UP.store(!drain(start + PATIENCE) || start.elapsed() >= LAST_RESORT, Relaxed);
        }
    };
    if STAGE.fetch_max(Stage::Draining as u8, SeqCst) == 0 {
        drain();
        STAGE.store(Stage::Closed as u8, SeqCst);
    }
    // A thread that was just enqueuing may have recorded since.
    drain();
    RELEASE_AT.fetch_min(now() + HOLD.as_nanos() as u64, Relaxed);
}

/// The last of ours to run. What the driver registered as it was loaded comes next.
extern "C" fn last_handler() {
    RELEASE_AT.store(u64::MAX, SeqCst);
    handler();
    RELEASE_AT.store(now() + LAST_RESORT.as_nanos() as u64, Relaxed);
}
