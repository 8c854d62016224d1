//! Vulkan queues that only wait for the semaphores of other drivers.
//!
//! Only a queue can wait for a binary semaphore, and it holds up all that follows in it. The device's
//! own queues must never do that, and some devices have only one. So each *relay* is the queue of a
//! further logical device. They are made as they are needed, and never destroyed.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use vkcl_system::descriptor::Descriptor;

use super::binary::Binary;
use crate::lock::Mutex;
use crate::{Device, Error, Event, Result, exit};

/// How long the exit of the process may have to wait for a thread that waits here.
const PATIENCE: Duration = Duration::from_millis(50);

/// The relays that no semaphore has.
static IDLE: Mutex<Vec<&'static Relay>> = Mutex::new(Vec::new());

struct Relay {
    device: &'static Device,
    vk: ash::Device,
    /// With the number of waits that it has been given.
    queue: Mutex<(vk::Queue, u64)>,
    /// The nth wait sets it to n.
    done: vk::Semaphore,
}

impl Relay {
    fn new(device: &'static Device) -> Result<&'static Self> {
        let _call = exit::DriverCall::to_create();
        let family = device.runtime().queue_family as u32;
        let queue = vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[0.5]);
        let vk = device.probe.create_device(device.instance(), &[queue])?;
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the device was created with this queue, and with timeline semaphores.
        let (queue, done) =
            unsafe { (vk.get_device_queue(family, 0), vk.create_semaphore(&info, None)?) };
        Ok(Box::leak(Box::new(Self { device, vk, queue: Mutex::new((queue, 0)), done })))
    }

    /// Submits a wait for a semaphore of its device, and gives its number.
    fn submit(&self, semaphore: &Binary) -> Result<u64> {
        let (queue, count) = &mut *self.queue.lock();
        let (waits, signals, values) = ([semaphore.handle], [self.done], [*count + 1]);
        let mut values =
            vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
        let info = vk::SubmitInfo::default()
            .wait_semaphores(&waits)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])
            .signal_semaphores(&signals)
            .push_next(&mut values);
        // SAFETY: the queue is locked, and the caller keeps its semaphore until the wait is done.
        unsafe { self.vk.queue_submit(*queue, &[info], vk::Fence::null()) }?;
        *count += 1;
        Ok(*count)
    }

    /// Returns when a wait is done, or the process exits.
    fn finish(&self, number: u64) -> Result<()> {
        let (semaphores, values) = ([self.done], [number]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        while let Some(_call) = exit::DriverCall::to_destroy() {
            // SAFETY: the semaphore is never destroyed.
            match unsafe { self.vk.wait_semaphores(&info, PATIENCE.as_nanos() as u64) } {
                Err(vk::Result::TIMEOUT) => {}
                outcome => return Ok(outcome?),
            }
        }
        Err(Error::OutOfResources("the process is exiting".into()))
    }
}

/// A relay, and the one semaphore that it waits for.
pub(super) struct Lease {
    relay: &'static Relay,
    semaphore: Binary,
}

impl Lease {
    pub fn new(device: &'static Device, opaque: &Descriptor) -> Result<Arc<Self>> {
        let idle = IDLE.lock().extract_if(.., |relay| relay.device == device).next();
        let relay = idle.map_or_else(|| Relay::new(device), Ok)?;
        let semaphore = Binary::import((device, &relay.vk, Default::default()), opaque)
            .inspect_err(|_| IDLE.lock().push(relay))?;
        Ok(Arc::new(Self { relay, semaphore }))
    }

    /// An event that ends when the next signal has been taken.
    pub fn wait(self: Arc<Self>) -> Result<Event> {
        let number = self.relay.submit(&self.semaphore)?;
        // If the wait may still be pending, neither the relay nor the semaphore can be let go of.
        Ok(Event::ended_by(move || {
            self.relay.finish(number).inspect_err(|_| std::mem::forget(self))
        }))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        IDLE.lock().push(self.relay);
    }
}
