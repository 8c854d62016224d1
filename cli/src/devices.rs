//! Choosing devices, and explaining why there is none.

use anyhow::{Result, bail};
use vkcl_layer::Device;

/// The option that commands which open a device share.
#[derive(clap::Args)]
pub struct Choice {
    /// The device: its number in `vkcl doctor`, or a part of its name. Separate several by commas.
    #[arg(short, long)]
    pub device: Option<String>,
}

impl Choice {
    /// The chosen devices, best first. From now on, child processes see the same ones.
    pub fn open(&self) -> Result<&'static [Device]> {
        if let Some(device) = &self.device {
            crate::set_variable("VKCL_DEVICE", device);
        }
        let devices = vkcl_layer::devices();
        if devices.is_empty() {
            let reasons = vkcl_layer::unusable_devices();
            let causes: String = reasons.iter().map(|reason| format!("\n  {reason}")).collect();
            bail!("there is no usable Vulkan device{causes}\n  fix: {}", remedy(&causes));
        }
        Ok(devices)
    }
}

fn remedy(causes: &str) -> String {
    let is_set = |name: &&str| std::env::var_os(name).is_some();
    if causes.contains("Vulkan loader") {
        "install the Vulkan loader (Debian and Ubuntu: apt install libvulkan1)".into()
    } else if causes.contains("VKCL_DEVICE") {
        "choose one of the devices that `vkcl doctor` lists".into()
    } else if let Some(name) = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].into_iter().find(is_set) {
        format!("{name} hides all other Vulkan drivers; correct it or unset it")
    } else {
        "install or update your GPU's Vulkan driver. Mesa has those for AMD and Intel, and one \
         that needs no GPU (Debian and Ubuntu: apt install mesa-vulkan-drivers)"
            .into()
    }
}
