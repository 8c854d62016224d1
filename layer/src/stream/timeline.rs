//! How far the device has come, and waiting for it to come further.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use ash::vk;

use super::{Encoder, Stream};
use crate::lock::Mutex;
use crate::logical::LogicalDevice;
use crate::memory::{Allocation, Heap, Memory};
use crate::{Result, RuntimeCapabilities, RuntimeQuirks, Span, lock, region};

/// How long a waiter spins. Past this, the tens of microseconds that waking takes do not matter.
const SPIN: Duration = Duration::from_millis(2);
/// After this, a spinning waiter gives its core to any thread that wants it.
const SELFISH_SPIN: Duration = Duration::from_micros(100);

pub(super) struct Timeline {
    pub semaphore: vk::Semaphore,
    /// The highest value that the semaphore has been seen to have.
    signalled: AtomicU64,
    /// Where each batch ends by writing the low half of its value, if the device needs that.
    /// The device sees it there, and the host at that address.
    word: Option<(Span, u64)>,
    /// It holds the word, until the stream is closed.
    memory: Mutex<Option<Allocation>>,
}

impl Timeline {
    pub fn new(memory: &'static Memory) -> Result<Self> {
        let LogicalDevice { device, vk, .. } = memory.logical;
        let mut word = None;
        // The word follows the barrier that shows results to the host. On unified memory the host
        // also overwrites and frees what the work used, which waits for the semaphore.
        if device.has(RuntimeQuirks::SLOW_SEMAPHORES) && !device.properties().unified_memory {
            let mut memory = memory.allocate(Heap::Host, 4)?;
            memory.write(4, |bytes| bytes.fill(0))?;
            word = Some(memory).filter(Allocation::is_coherent);
        }
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: timeline semaphores are enabled.
        let semaphore = unsafe { vk.create_semaphore(&info, None) }?;
        let place = word.as_ref().and_then(|word| Some((word.span(), word.host_address()?)));
        Ok(Self { semaphore, signalled: AtomicU64::new(0), word: place, memory: Mutex::new(word) })
    }

    /// Whether the word is written by a command that must follow a barrier on the batch's work.
    pub fn fills_word(&self, logical: &LogicalDevice) -> bool {
        self.word.is_some() && !logical.device.can(RuntimeCapabilities::BUFFER_MARKERS)
    }

    pub fn record_word(&self, encoder: &Encoder, value: u64) {
        if let Some((word, _)) = self.word {
            let Encoder { logical, commands, .. } = *encoder;
            let (Span { buffer, offset, .. }, last) =
                (word, vk::PipelineStageFlags::BOTTOM_OF_PIPE);
            // SAFETY: the command buffer is being recorded, so the stream is not closed.
            unsafe {
                if logical.device.can(RuntimeCapabilities::BUFFER_MARKERS) {
                    logical.markers.cmd_write_buffer_marker(
                        commands,
                        last,
                        buffer,
                        offset,
                        value as u32,
                    );
                } else {
                    logical.vk.cmd_fill_buffer(commands, buffer, offset, 4, value as u32);
                }
            }
        }
    }

    /// The last batch that has written the word.
    fn read_word(&self) -> Option<u64> {
        let known = self.signalled();
        let (_, address) = self.word.filter(|_| known < u64::MAX)?;
        // SAFETY: the word is mapped and aligned, and only a stream that is lost and unused frees it.
        let low = unsafe { AtomicU32::from_ptr(region::pointer(address).cast()) };
        let ahead = low.load(Ordering::Acquire).wrapping_sub(known as u32).cast_signed();
        Some(known.saturating_add(ahead.max(0) as u64))
    }

    pub fn signalled(&self) -> u64 {
        self.signalled.load(Ordering::Acquire)
    }

    fn saw(&self, value: u64) {
        self.signalled.fetch_max(value, Ordering::AcqRel);
    }
}

impl Stream {
    /// Gives up the device. Every batch then counts as finished, and its tasks fail.
    pub(super) fn lose(&self, code: vk::Result) {
        self.logical.lose(code);
        self.timeline.saw(u64::MAX);
    }

    /// Destroys the semaphore and frees the word.
    ///
    /// # Safety
    /// It may be called once, when neither the device nor any thread uses the stream.
    pub(super) unsafe fn close_timeline(&self) {
        self.timeline.saw(u64::MAX);
        let memory = self.timeline.memory.lock().take();
        drop(memory);
        // SAFETY: as the caller promised.
        unsafe { self.logical.vk.destroy_semaphore(self.timeline.semaphore, None) };
    }

    /// Asks the semaphore for its value.
    pub(super) fn poll_semaphore(&self) -> u64 {
        let timeline = &self.timeline;
        if timeline.signalled() < self.submitted() {
            // SAFETY: a closed stream has seen every value, so the semaphore still exists.
            match unsafe { self.logical.vk.get_semaphore_counter_value(timeline.semaphore) } {
                Ok(value) => timeline.saw(value),
                Err(vk::Result::ERROR_DEVICE_LOST) => self.lose(vk::Result::ERROR_DEVICE_LOST),
                Err(_) => {}
            }
        }
        timeline.signalled()
    }

    /// The last batch that the device has run, found in the cheapest way.
    pub(super) fn executed(&self) -> u64 {
        self.timeline.read_word().unwrap_or_else(|| self.poll_semaphore())
    }

    /// Waits until the device has run a submitted batch, and if `is_timed`, until the host may read
    /// its timestamps.
    pub(super) fn await_batch(&self, value: u64, is_timed: bool, may_spin: bool) {
        lock::assert_may_block();
        let is_done = || self.executed() >= value && (!is_timed || self.poll_semaphore() >= value);
        if may_spin && self.logical.device.has(RuntimeQuirks::SLOW_WAKE) {
            let start = Instant::now();
            loop {
                match start.elapsed() {
                    _ if is_done() => return,
                    spent if spent < SELFISH_SPIN => std::hint::spin_loop(),
                    spent if spent < SPIN => std::thread::yield_now(),
                    _ => break,
                }
            }
        }
        while !self.block_on(value, Duration::MAX) {}
    }

    /// Sleeps until the semaphore reaches a submitted value. False if the time ran out.
    pub(super) fn block_on(&self, value: u64, timeout: Duration) -> bool {
        lock::assert_may_block();
        let timeline = &self.timeline;
        if timeline.signalled() < value {
            let (semaphores, values) = ([timeline.semaphore], [value]);
            let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
            let timeout = timeout.as_nanos().try_into().unwrap_or(u64::MAX);
            // SAFETY: a closed stream has seen every value, so the semaphore still exists.
            match unsafe { self.logical.vk.wait_semaphores(&info, timeout) } {
                Ok(()) => timeline.saw(value),
                Err(vk::Result::TIMEOUT) => return false,
                Err(code) => self.lose(code),
            }
        }
        true
    }
}
