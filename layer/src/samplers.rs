//! The few Vulkan samplers that a device needs, which all its contexts share.

use std::collections::BTreeMap;

use ash::vk;

use crate::lock::Mutex;
use crate::{Result, exit};

#[derive(Default)]
pub(crate) struct Samplers(Mutex<BTreeMap<u32, vk::Sampler>>);

impl Samplers {
    /// The one with this key, which `create` makes if it is the first to be asked for.
    pub fn get(
        &self,
        key: u32,
        create: impl FnOnce() -> Result<vk::Sampler>,
    ) -> Result<vk::Sampler> {
        let _call = exit::DriverCall::brief();
        let mut samplers = self.0.lock();
        if let Some(&sampler) = samplers.get(&key) {
            return Ok(sampler);
        }
        let sampler = create()?;
        samplers.insert(key, sampler);
        Ok(sampler)
    }

    /// # Safety
    /// No work may still use them.
    pub unsafe fn destroy(&self, vk: &ash::Device) {
        for sampler in std::mem::take(&mut *self.0.lock()).into_values() {
            // SAFETY: as the caller promised.
            unsafe { vk.destroy_sampler(sampler, None) };
        }
    }
}
