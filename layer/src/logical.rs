//! The Vulkan logical device, on which memory, pipelines and streams are built.

use std::sync::atomic::{AtomicBool, Ordering};

use ash::{amd, ext, khr, vk};

use crate::lock::Mutex;
use crate::{Claim, Device, Error, Result};

/// The streams that queues get: enough for four at once, and one of each other priority.
const MAX_LEASED: usize = 6;
/// Those, and one for the copies in each direction.
pub(crate) const MAX_STREAMS: usize = MAX_LEASED + 2;

/// Which work a device should prefer when several queues have some.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Priority {
    /// `CL_QUEUE_PRIORITY_LOW_KHR`
    Low,
    /// `CL_QUEUE_PRIORITY_MED_KHR`
    #[default]
    Medium,
    /// `CL_QUEUE_PRIORITY_HIGH_KHR`
    High,
}

/// Its `VkDevice` is destroyed only once it is lost, and no longer used.
pub(crate) struct LogicalDevice {
    pub vk: ash::Device,
    pub device: &'static Device,
    pub push_descriptors: khr::push_descriptor::Device,
    pub host_import: ext::external_memory_host::Device,
    pub placed_maps: khr::map_memory2::Device,
    pub markers: amd::buffer_marker::Device,
    /// That of each stream that a queue may get. The streams for copies follow them.
    pub priorities: Vec<Priority>,
    /// The families that use buffers.
    pub families: Vec<u32>,
    /// For each stream, its family and its place in `queues`. Streams share a queue if there are
    /// too few, as when `VKCL_STREAMS` asks for more.
    places: Vec<(u32, usize)>,
    queues: Vec<Mutex<vk::Queue>>,
    /// Whatever owns Vulkan objects of it has a clone.
    pub objects: Claim,
    lost: AtomicBool,
}

impl LogicalDevice {
    pub fn new(device: &'static Device) -> Result<&'static Self> {
        let offered = |family: usize| device.probe.families[family].queue_count as usize;
        let (family, asked) = (device.runtime().queue_family, vkcl_settings::get().streams);
        let leased = asked.map_or(offered(family), |count| count as usize).clamp(1, MAX_LEASED);
        let priorities = priorities(leased);
        let copy_family = device.runtime().copy_family.filter(|_| asked != Some(1));
        let copies = [Priority::Medium; 2];
        let mut wanted = vec![(family, &priorities[..])];
        wanted.extend(copy_family.map(|family| (family, &copies[..])));
        let (mut places, mut created) = (Vec::new(), Vec::new());
        for (family, streams) in &mut wanted {
            let (first, count) = (created.len(), offered(*family).min(streams.len()));
            places.extend((0..streams.len()).map(|index| (*family as u32, first + index % count)));
            created.extend((0..count as u32).map(|index| (*family as u32, index)));
            *streams = &streams[..count];
        }
        if leased > offered(family) && copy_family.is_none() {
            places.extend([places[0]; 2]);
        }
        let vk = create_device(device, &wanted)?;
        // SAFETY: the device was created with each of these queues.
        let queue = |(family, index)| Mutex::new(unsafe { vk.get_device_queue(family, index) });
        Ok(Box::leak(Box::new(Self {
            device,
            push_descriptors: khr::push_descriptor::Device::new(device.instance(), &vk),
            host_import: ext::external_memory_host::Device::new(device.instance(), &vk),
            placed_maps: khr::map_memory2::Device::new(device.instance(), &vk),
            markers: amd::buffer_marker::Device::new(device.instance(), &vk),
            families: wanted.iter().map(|&(family, _)| family as u32).collect(),
            priorities,
            places,
            queues: created.into_iter().map(queue).collect(),
            objects: Claim::default(),
            lost: AtomicBool::new(false),
            vk,
        })))
    }

    /// The queue of the stream with this index.
    pub fn queue(&self, stream: usize) -> &Mutex<vk::Queue> {
        &self.queues[self.places[stream].1]
    }

    /// Its family.
    pub fn family(&self, stream: usize) -> u32 {
        self.places[stream].0
    }

    /// The indices of the streams for uploads and for downloads, if the device has those.
    pub fn copy_streams(&self) -> Option<[usize; 2]> {
        let first = self.priorities.len();
        (self.places.len() > first).then_some([first, first + 1])
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Acquire)
    }

    /// Fails if it was lost.
    pub fn check(&self) -> Result<()> {
        if self.is_lost() { Err(Error::DeviceLost) } else { Ok(()) }
    }

    /// Gives it up, since Vulkan answered with `code`.
    pub fn lose(&self, code: vk::Result) {
        if !self.lost.swap(true, Ordering::AcqRel) {
            vkcl_settings::log!(Error, "{} was lost: {code:?}", self.device.properties().name);
        }
    }
}

/// A Vulkan queue's priority is fixed when the device is created. Few programs give a hint, so
/// queues are set aside for those only if three ordinary ones remain.
fn priorities(streams: usize) -> Vec<Priority> {
    let special = &[Priority::High, Priority::Low][..streams.saturating_sub(3).min(2)];
    [&vec![Priority::Medium; streams - special.len()], special].concat()
}

/// `wanted` has each family, with the priorities of its queues.
fn create_device(device: &Device, wanted: &[(usize, &[Priority])]) -> Result<ash::Device> {
    let numbers = |all: &[Priority]| all.iter().map(|&it| f32::from(it as u8) / 2.0).collect();
    let numbers: Vec<Vec<_>> = wanted.iter().map(|(_, priorities)| numbers(priorities)).collect();
    let queues = wanted.iter().zip(&numbers).map(|(&(family, _), numbers)| {
        vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family as u32)
            .queue_priorities(numbers)
    });
    device.probe.create_device(device.instance(), &queues.collect::<Vec<_>>())
}
