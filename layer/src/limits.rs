//! What applications may ask about a device.

pub use vkcl_settings::DeviceType;

/// A device's identity and limits, in OpenCL's terms. Sizes are in bytes.
#[derive(Clone, Debug)]
pub struct Properties {
    /// The Vulkan device's name, cut to under 64 bytes.
    pub name: String,
    /// The Vulkan driver's name and version.
    pub driver: String,
    /// Its kind, or what `VKCL_DEVICE_TYPE` says.
    pub device_type: DeviceType,
    /// Vulkan's `deviceUUID`.
    pub uuid: [u8; 16],
    /// Vulkan's `driverUUID`.
    pub driver_uuid: [u8; 16],
    /// Its multiprocessors or cores. An estimate where the driver does not tell.
    pub compute_units: u32,
    /// The most work-items in a work-group.
    pub max_work_group_size: u32,
    /// The most work-items in each dimension of a work-group.
    pub max_work_item_sizes: [u32; 3],
    /// Its memory.
    pub global_memory: u64,
    /// The largest buffer.
    pub max_allocation: u64,
    /// Local memory per work-group.
    pub local_memory: u32,
    /// Whether local memory is faster than global memory.
    pub dedicated_local_memory: bool,
    /// Whether the host reads and writes buffers in place.
    pub unified_memory: bool,
    /// What every buffer's address is a multiple of, and a sub-buffer's offset must be.
    pub base_alignment: u32,
    /// The size of a launch's `printf` buffer.
    pub printf_buffer: u32,
    /// The resolution of profiling times, in nanoseconds.
    pub timer_resolution: u64,
}
