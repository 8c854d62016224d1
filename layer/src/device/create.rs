//! Creates a logical device.

use std::ffi::{CStr, CString};

use ash::vk;

use super::Probe;
use crate::Result;

impl Probe {
    /// One with these queues, and every feature and extension that vkcl has a use for.
    pub fn create_device(
        &self,
        instance: &ash::Instance,
        queues: &[vk::DeviceQueueCreateInfo],
    ) -> Result<ash::Device> {
        let extensions: Vec<_> = self.wanted_extensions().map(CStr::as_ptr).collect();
        let mut features = self.features;
        let mut features = self.chain_features(&mut features);
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the device reported each of these extensions and features.
        let device = unsafe { instance.create_device(self.physical, &info, None) }?;
        Ok(if self.is_vulkan_1_2() { device } else { with_promoted_functions(instance, &device) })
    }
}

/// Makes the functions of Vulkan 1.2 lead to those of the extensions that it took over.
fn with_promoted_functions(instance: &ash::Instance, device: &ash::Device) -> ash::Device {
    let find = |name: &CStr| {
        ["KHR", "EXT", ""].into_iter().find_map(|suffix| {
            let name = CString::new([name.to_bytes(), suffix.as_bytes()].concat()).ok()?;
            // SAFETY: the device is valid, and any name may be asked for.
            unsafe { instance.get_device_proc_addr(device.handle(), name.as_ptr()) }
        })
    };
    let address = |name: &CStr| find(name).map_or(std::ptr::null(), |function| function as _);
    ash::Device::from_parts_1_3(
        device.handle(),
        device.fp_v1_0().clone(),
        device.fp_v1_1().clone(),
        ash::DeviceFnV1_2::load(address),
        device.fp_v1_3().clone(),
    )
}
