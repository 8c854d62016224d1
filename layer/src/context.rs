//! Contexts.

use std::sync::Arc;

use parking_lot::ReentrantMutex;
use smallvec::SmallVec;
use vkcl_system::float::as_application;

use crate::callback::call_back_later;
use crate::lock::{Migration, Mutex};
use crate::resource::Addressable;
use crate::{Claim, Device, Gpu, Result, exit};

/// Devices that share memory objects.
#[derive(Clone)]
pub struct Context(Arc<Inner>);

struct Inner {
    gpus: SmallVec<[&'static Gpu; 1]>,
    listener: Box<dyn Fn(&str) + Send + Sync>,
    undelivered: Mutex<Vec<String>>,
    /// It has no rank: the listener runs under it, and may make any call.
    delivering: ReentrantMutex<()>,
    migration: Mutex<(), Migration>,
    addressable: Addressable,
    _claims: Vec<Claim>,
}

impl Context {
    /// `listener` is told, with no lock held, why a command failed after it was enqueued.
    pub fn new(
        devices: &[&'static Device],
        listener: impl Fn(&str) + Send + Sync + 'static,
    ) -> Result<Self> {
        let (gpus, claims) = devices.iter().map(|device| device.open()).collect::<Result<_>>()?;
        exit::watch_thread();
        Ok(Self::of_gpus(gpus, claims, Box::new(listener)))
    }

    /// One for memory that stays on a device.
    pub(crate) fn private(gpu: &'static Gpu) -> Self {
        Self::of_gpus([gpu].into(), vec![gpu.users.clone()], Box::new(|_| {}))
    }

    fn of_gpus(
        gpus: SmallVec<[&'static Gpu; 1]>,
        claims: Vec<Claim>,
        listener: Box<dyn Fn(&str) + Send + Sync>,
    ) -> Self {
        let (undelivered, delivering, migration, addressable) = Default::default();
        Self(Arc::new(Inner {
            gpus,
            listener,
            undelivered,
            delivering,
            migration,
            addressable,
            _claims: claims,
        }))
    }

    /// One of its devices, as it was opened for this context.
    pub(crate) fn gpu(&self, device: &Device) -> &'static Gpu {
        let found = self.gpus().iter().find(|gpu| gpu.device == device);
        found.expect("a context is used only with its own devices")
    }

    pub(crate) fn gpus(&self) -> &[&'static Gpu] {
        &self.0.gpus
    }

    pub(crate) fn addressable(&self) -> &Addressable {
        &self.0.addressable
    }

    /// With several devices, the lock under which a command fetches its memory and starts. Commands
    /// on different parts of a buffer then take turns with it, and neither's writes are lost.
    pub(crate) fn migration(&self) -> Option<&Mutex<(), Migration>> {
        (self.gpus().len() > 1).then_some(&self.0.migration)
    }

    /// Sends a message to the log and the listener. Locks may be held.
    pub(crate) fn report(&self, message: String) {
        vkcl_settings::log!(Error, "{message}");
        self.0.undelivered.lock().push(message);
        let context = self.clone();
        call_back_later(move || context.deliver_reports());
    }

    /// Returns when the listener has heard every message, so that an application that sees a
    /// failure already knows its cause.
    pub(crate) fn deliver_reports(&self) {
        let _delivering = self.0.delivering.lock();
        let messages = std::mem::take(&mut *self.0.undelivered.lock());
        messages.iter().for_each(|message| as_application(|| (self.0.listener)(message)));
    }
}
