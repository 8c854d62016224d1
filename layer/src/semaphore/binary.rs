//! Vulkan's binary semaphores, which are what other drivers can share.

use std::sync::Arc;

use ash::khr;
use ash::vk::{self, ExternalSemaphoreHandleTypeFlags as Handle};
use vkcl_system::descriptor::{Descriptor, Kind};

use crate::{Claim, Device, Error, Event, Gpu, Result, exit};

pub(super) struct Binary {
    vk: &'static ash::Device,
    descriptors: khr::external_semaphore_fd::Device,
    pub handle: vk::Semaphore,
    _claim: Claim,
}

/// The logical device that one is made on.
pub(super) type Owner = (&'static Device, &'static ash::Device, Claim);

impl Binary {
    /// One that can be exported as these types of handle.
    pub fn new((device, vk, _claim): Owner, exports: Handle) -> Result<Self> {
        let _call = exit::DriverCall::brief();
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(exports);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut export);
        // SAFETY: the device can export these types of handle.
        let handle = unsafe { vk.create_semaphore(&info, None) }?;
        Ok(Self {
            vk,
            descriptors: khr::external_semaphore_fd::Device::new(device.instance(), vk),
            handle,
            _claim,
        })
    }

    /// One that shares the state behind an opaque descriptor.
    pub fn import(owner @ (device, ..): Owner, opaque: &Descriptor) -> Result<Self> {
        // A driver that runs on the CPU maps whatever it is given, and ends the process if it cannot.
        if !matches!(
            (opaque.kind(), device.probe.is_cpu()),
            (Kind::Memory(_), true) | (Kind::Object, false)
        ) {
            return Err(Error::BadDescriptor("it does not lead to a semaphore".into()));
        }
        let this = Self::new(owner, Handle::empty())?;
        let info = vk::ImportSemaphoreFdInfoKHR::default()
            .semaphore(this.handle)
            .handle_type(Handle::OPAQUE_FD);
        // SAFETY: the device imports this type of handle, and must refuse one that is foreign.
        let import = |number| unsafe { this.descriptors.import_semaphore_fd(&info.fd(number)) };
        let refused = |_| Error::BadDescriptor("the Vulkan driver refuses it".into());
        opaque.lend(import)?.map_err(refused)?;
        Ok(this)
    }

    /// `None` stands for a sync file that has been signalled.
    pub fn export(&self, handle_type: Handle) -> Result<Option<Descriptor>> {
        let info =
            vk::SemaphoreGetFdInfoKHR::default().semaphore(self.handle).handle_type(handle_type);
        // SAFETY: the semaphore was made for this type. For a sync file, its signal has been submitted.
        let number = unsafe { self.descriptors.get_semaphore_fd(&info) }?;
        // SAFETY: the descriptor is new.
        Ok((number >= 0).then(|| unsafe { Descriptor::adopt(number) }))
    }

    /// Has it signalled after a command of its device, whatever the outcome: the other driver cannot
    /// be told of a failure, and must not wait for ever.
    ///
    /// Vulkan lets others wait for it only once the signal has been submitted, and nothing that is
    /// submitted may wait for the host. So this waits until the command has left the host.
    pub fn signal_after(self: &Arc<Self>, gpu: &Gpu, command: &Event) -> Result<()> {
        command.0.wait_to_leave_host();
        let stream = command.0.place().map_or(gpu.home_stream(), |ticket| ticket.stream());
        let ticket = stream.record(|encoder| {
            encoder.signal(self.handle);
            encoder.keep(self.clone());
        })?;
        ticket.hand_over();
        gpu.logical.check()
    }
}

impl Drop for Binary {
    fn drop(&mut self) {
        if let Some(_call) = exit::DriverCall::to_destroy() {
            // SAFETY: each operation keeps it until it is done.
            unsafe { self.vk.destroy_semaphore(self.handle, None) };
        }
    }
}
