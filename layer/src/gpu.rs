//! An opened device: the parts that all its contexts share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::RwLock;

use crate::lock::{Mutex, Opening};
use crate::logical::{LogicalDevice, MAX_STREAMS};
use crate::memory::{Memory, Scratch};
use crate::pipeline::CopyKernels;
use crate::samplers::Samplers;
use crate::stream::{Stream, Streams};
use crate::threads::{COMPILERS, Worker};
use crate::{Claim, Device, Error, Result, check, exit};

/// Every one that is open, the latest last. Only a lost one is ever closed.
static OPENED: Mutex<Vec<&'static Gpu>> = Mutex::new(Vec::new());

pub(crate) struct Gpu {
    pub device: &'static Device,
    pub logical: &'static LogicalDevice,
    /// That of `logical`.
    pub vk: &'static ash::Device,
    pub memory: &'static Memory,
    pub streams: &'static Streams,
    pub scratch: Scratch,
    pub copy_kernels: CopyKernels,
    pub samplers: Samplers,
    /// Each of its contexts has a clone.
    pub users: Claim,
    /// Starts the commands that would keep their thread for long, if no caller waits for them. It
    /// goes on to serve the device's successor.
    pub worker: &'static Worker,
    /// Shared by the launches that are running in slices, and so are not wholly recorded. It has no
    /// rank: only a command that has the turn to migrate waits for it, and those never want a turn.
    pub slicing: RwLock<()>,
    is_closed: AtomicBool,
}

impl Device {
    /// Whether the driver has given it up, and no context has been made of it since.
    pub fn is_lost(&self) -> bool {
        self.last_opened().is_some_and(|gpu| gpu.logical.is_lost())
    }

    fn last_opened(&self) -> Option<&'static Gpu> {
        OPENED.lock().iter().copied().rfind(|gpu| gpu.device == self)
    }

    /// What a new context gets. After a loss that is a new logical device, while the contexts of
    /// the old one go on failing.
    pub(crate) fn open(&'static self) -> Result<(&'static Gpu, Claim)> {
        static OPENING: Mutex<(), Opening> = Mutex::new(());
        let _opening = OPENING.lock();
        // The latest of each device stays listed, since it tells that the device is lost.
        let opened = OPENED.lock().clone();
        for gpu in opened {
            if gpu.logical.is_lost() && gpu.close() && gpu.device.last_opened() != Some(gpu) {
                OPENED.lock().retain(|&other| other != gpu);
            }
        }
        let gpu = match self.last_opened() {
            Some(gpu) if !gpu.logical.is_lost() => gpu,
            lost => {
                let new_worker =
                    || &*Box::leak(Box::new(Worker::new("vkcl transfers", || MAX_STREAMS)));
                let gpu = Gpu::new(self, lost.map_or_else(new_worker, |lost| lost.worker))?;
                OPENED.lock().push(gpu);
                gpu
            }
        };
        Ok((gpu, gpu.users.clone()))
    }
}

impl Gpu {
    fn new(device: &'static Device, worker: &'static Worker) -> Result<&'static Self> {
        let _call = exit::DriverCall::to_create();
        let logical = LogicalDevice::new(device)?;
        let memory = Memory::new(logical)?;
        let streams = Streams::new(memory)?;
        check::start();
        exit::install_handler(drain);
        Ok(Box::leak(Box::new(Self {
            device,
            logical,
            vk: &logical.vk,
            memory,
            streams,
            scratch: Scratch::default(),
            copy_kernels: CopyKernels::new(logical),
            samplers: Samplers::default(),
            users: Claim::default(),
            is_closed: AtomicBool::new(false),
            worker,
            slicing: RwLock::new(()),
        })))
    }

    /// Gives back what a lost device holds, as far as nothing needs it. True if all is gone. The
    /// caller keeps new contexts from opening it.
    fn close(&self) -> bool {
        if self.is_closed.load(Ordering::Relaxed) {
            return true;
        }
        self.memory.trim();
        let is_unused = self.users.is_sole()
            && self.worker.is_idle()
            && COMPILERS.is_idle()
            && self.streams.iter().all(Stream::is_at_rest);
        let Some(_call) = exit::DriverCall::to_destroy().filter(|_| is_unused) else {
            return false;
        };
        // SAFETY: no thread is left that could use a queue, a stream or a sampler. The wait fails only
        // for a device that Vulkan has lost too, whose work then counts as finished.
        unsafe {
            let _ = self.vk.device_wait_idle();
            self.streams.iter().for_each(|stream| stream.close());
            self.samplers.destroy(self.vk);
        }
        self.copy_kernels.close();
        self.memory.trim();
        if !self.logical.objects.is_sole() {
            return false;
        }
        self.memory.close();
        // SAFETY: all its objects have been destroyed, and nothing is left to make more.
        unsafe { self.vk.destroy_device(None) };
        self.is_closed.store(true, Ordering::Relaxed);
        true
    }

    /// The stream for work that belongs to no queue, such as the first contents of a buffer.
    pub fn home_stream(&self) -> &'static Stream {
        self.streams.recent()
    }

    /// Returns when all recorded work is complete, and has let go of what it used.
    pub fn finish(&self) {
        self.streams.iter().for_each(|stream| stream.finish());
    }

    /// Tries an allocation again once recorded work has freed the memory that it holds.
    pub fn making_room<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        match allocate() {
            Err(Error::OutOfDeviceMemory) if self.streams.iter().any(|it| !it.is_idle()) => {}
            outcome => return outcome,
        }
        self.finish();
        allocate()
    }
}

/// Waits until no device has work. False if the deadline came first.
fn drain(deadline: Instant) -> bool {
    let Some(gpus) = OPENED.try_lock_until(deadline).map(|all| all.clone()) else { return false };
    let streams = || gpus.iter().flat_map(|gpu| gpu.streams.iter());
    let progress = || streams().map(|stream| stream.submitted()).sum::<u64>();
    // Work that ends may start other work, on any device.
    loop {
        let before = progress();
        COMPILERS.drain(deadline);
        gpus.iter().for_each(|gpu| gpu.worker.drain(deadline));
        if !streams().all(|stream| stream.drain(deadline)) || Instant::now() >= deadline {
            return false;
        } else if progress() == before && gpus.iter().all(|gpu| gpu.worker.is_idle()) {
            return true;
        }
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Gpu {}
