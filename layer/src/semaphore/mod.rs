//! Binary semaphores.
//!
//! A wait is a command that waits for an event, so one that is not signalled stays on the host and
//! holds up nothing but its own queue. Within the process that event is the signal's own. For a
//! signal from outside, it is one that a thread ends.

mod binary;
mod relay;

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use ash::vk::ExternalSemaphoreHandleTypeFlags as Handle;
use vkcl_system::descriptor::Descriptor;

use crate::lock::Mutex;
use crate::{Context, Device, Error, Event, Gpu, Result, RuntimeCapabilities, Status};
use binary::Binary;
use relay::Lease;

/// The longest that a signal waits for an earlier one to be taken.
const PATIENCE: Duration = Duration::from_millis(250);

/// The waits for opaque semaphores that this process itself had signalled.
static OWN_WAITS: Mutex<Vec<Event>> = Mutex::new(Vec::new());

/// Two imports may share one state, and nothing tells which do. If a program signals and waits through
/// each, with no order between them, the signals could merge and leave a wait for ever. Another
/// driver may have taken the signal that a wait expects, so none is waited for long, or twice.
fn let_own_signals_be_taken() {
    let (waits, start) = (std::mem::take(&mut *OWN_WAITS.lock()), Instant::now());
    while !waits.iter().all(Event::has_ended) && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_micros(50));
    }
}

/// A semaphore, for the queues of one device.
pub struct Semaphore {
    gpu: &'static Gpu,
    /// Present if another driver shares its state.
    opaque: Option<Opaque>,
    state: Mutex<State>,
}

struct Opaque {
    descriptor: Descriptor,
    /// What is signalled.
    binary: Arc<Binary>,
    /// The relay of the waits that are not done. Vulkan lets only one queue wait at a time.
    waiting: Mutex<Weak<Lease>>,
}

/// The nth wait takes the nth signal, whichever is enqueued first.
#[derive(Default)]
struct State {
    /// The signals that no wait has taken.
    signals: VecDeque<Event>,
    /// What the waits that came before their signals wait for.
    early: VecDeque<Event>,
    /// The signal that the last wait took, and that wait.
    taken: Option<(Event, Event)>,
}

impl Semaphore {
    /// One that is not signalled. Only [`Self::export_sync_file`] can export it.
    pub fn new(context: &Context, device: &Device) -> Self {
        Self { gpu: context.gpu(device), opaque: None, state: Mutex::default() }
    }

    fn owner(&self) -> binary::Owner {
        (self.gpu.device, self.gpu.vk, self.gpu.logical.objects.clone())
    }

    /// Makes it share its state with the exporter of an opaque descriptor. With no descriptor it can
    /// be [exported](Self::export_opaque) as one.
    pub fn into_opaque(self, descriptor: Option<Descriptor>) -> Result<Self> {
        let (binary, descriptor) = match descriptor {
            Some(descriptor) => (Binary::import(self.owner(), &descriptor)?, descriptor),
            None => {
                let binary = Binary::new(self.owner(), Handle::OPAQUE_FD)?;
                let descriptor = binary.export(Handle::OPAQUE_FD)?;
                (binary, descriptor.ok_or(Error::OutOfHostMemory)?)
            }
        };
        let opaque = Opaque { descriptor, binary: Arc::new(binary), waiting: Mutex::default() };
        Ok(Self { opaque: Some(opaque), ..self })
    }

    /// A descriptor that shares its state, if it is opaque.
    pub fn export_opaque(&self) -> Result<Option<Descriptor>> {
        Ok(self.opaque.as_ref().map(|opaque| opaque.descriptor.try_clone()).transpose()?)
    }

    /// Forgets its signals, and takes a sync file for the next. `None` stands for a signalled one.
    pub fn import_sync_file(&self, file: Option<Descriptor>) -> Result<()> {
        let signal = match file {
            Some(file) if !file.is_sync_file() => {
                return Err(Error::BadDescriptor("it is not a sync file".into()));
            }
            Some(file) if !file.is_signalled(false)? => {
                Event::ended_by(move || Ok(file.is_signalled(true).map(drop)?))
            }
            _ => Event::ended(),
        };
        let forgotten = std::mem::take(&mut self.state.lock().signals);
        drop(forgotten);
        self.signal(&signal)
    }

    /// Whether a signal has been enqueued that no wait has taken.
    pub fn has_signal(&self) -> bool {
        !self.state.lock().signals.is_empty()
    }

    /// Takes its signal as a wait does. `None` stands for a sync file that has been signalled, and a
    /// device that can make no other waits for the signal here.
    pub fn export_sync_file(&self) -> Result<Option<Descriptor>> {
        let signal = self.state.lock().signals.pop_front();
        let Some(signal) = signal.filter(|signal| !signal.has_ended()) else { return Ok(None) };
        if !self.gpu.device.can(RuntimeCapabilities::SYNC_FILES) {
            signal.0.wait();
            return Ok(None);
        }
        let binary = Arc::new(Binary::new(self.owner(), Handle::SYNC_FD)?);
        binary.signal_after(self.gpu, &signal)?;
        binary.export(Handle::SYNC_FD)
    }

    /// Has it signalled when a command has ended. If it is opaque, this waits until the command has
    /// left the host.
    pub fn signal(&self, command: &Event) -> Result<()> {
        let mut state = self.state.lock();
        if let Some(opaque) = &self.opaque {
            // The other driver takes signals unseen. Only the last is kept, for `is_signalled`.
            let earlier = std::mem::replace(&mut state.signals, [command.clone()].into());
            drop((state, earlier));
            let_own_signals_be_taken();
            return opaque.binary.signal_after(self.gpu, command);
        } else if let Some(wait) = state.early.pop_front() {
            drop(state);
            wait.end_with(command);
        } else {
            state.signals.push_back(command.clone());
        }
        Ok(())
    }

    /// Takes a signal from each semaphore, and gives them to `enqueue`, which enqueues the command
    /// that waits for them.
    pub fn wait(
        semaphores: &[&Self],
        enqueue: impl FnOnce(&[Event]) -> Result<Event>,
    ) -> Result<Event> {
        let signals: Vec<_> = semaphores.iter().map(|it| it.take()).collect::<Result<_>>()?;
        let wait = enqueue(&signals)?;
        for (semaphore, signal) in semaphores.iter().zip(signals) {
            let last = semaphore.state.lock().taken.replace((signal, wait.clone()));
            drop(last);
        }
        Ok(wait)
    }

    fn take(&self) -> Result<Event> {
        let mut state = self.state.lock();
        let signal = state.signals.pop_front();
        let Some(opaque) = &self.opaque else {
            return Ok(signal.unwrap_or_else(|| state.early.push_back_mut(Event::user()).clone()));
        };
        drop(state);
        let current = opaque.waiting.lock().upgrade();
        let lease = current.map_or_else(|| Lease::new(self.gpu.device, &opaque.descriptor), Ok)?;
        *opaque.waiting.lock() = Arc::downgrade(&lease);
        let wait = lease.wait()?;
        OWN_WAITS.lock().extend(signal.as_ref().map(|_| wait.clone()));
        Ok(wait)
    }

    /// Whether a signal has ended and its wait has not. What another driver does to an opaque
    /// semaphore is seen only by a wait.
    pub fn is_signalled(&self) -> bool {
        let state = self.state.lock();
        let (next, taken) = (state.signals.front().cloned(), state.taken.clone());
        drop(state);
        let is_complete = |event: &Event| {
            event.0.poll();
            event.0.status() == Ok(Status::Complete)
        };
        next.is_some_and(|signal| is_complete(&signal))
            || taken.is_some_and(|(signal, wait)| is_complete(&signal) && !is_complete(&wait))
    }
}
