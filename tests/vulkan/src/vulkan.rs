//! The least Vulkan that runs one compute shader on one storage buffer, or one copy.
//! Nothing is destroyed, as each program ends after one experiment.

#![expect(unsafe_code, reason = "this file is the Vulkan edge")]

use std::fs::{self, File};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ash::vk::{self, MemoryPropertyFlags as Flags, QueueFlags as Kind};
use vkcl_client::Pod;

/// Compiles a GLSL compute shader with `glslangValidator`.
pub fn compile(source: &str) -> Result<Vec<u32>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("shader.comp"), source)?;
    let output = Command::new("glslangValidator")
        .args(["--target-env", "vulkan1.2", "shader.comp"])
        .current_dir(&folder)
        .output()
        .context("running glslangValidator, from the glslang-tools package")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    Ok(ash::util::read_spv(&mut File::open(folder.path().join("comp.spv"))?)?)
}

/// The first Vulkan device, with up to two queues of each family that can copy.
pub struct Gpu {
    pub name: String,
    device: ash::Device,
    /// The first can compute.
    pub queues: Vec<Queue>,
    memory: vk::PhysicalDeviceMemoryProperties,
    _loader: ash::Entry,
}

pub struct Queue {
    /// What its family can do, and its index there.
    pub name: String,
    handle: vk::Queue,
    pool: vk::CommandPool,
    done: vk::Semaphore,
    submitted: u64,
}

/// A buffer that the host can see.
pub struct Buffer<T: 'static> {
    handle: vk::Buffer,
    pub contents: &'static mut [T],
}

/// A recorded dispatch or copy, and the index of its queue.
#[derive(Clone, Copy)]
pub struct Work(vk::CommandBuffer, usize);

impl Gpu {
    pub fn open() -> Result<Self> {
        // SAFETY: every structure outlives the call that it is given to, and every handle is live.
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = loader.create_instance(&info, None)?;
            let physical = *instance.enumerate_physical_devices()?.first().context("no device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let flags = |family: u32| families[family as usize].queue_flags;
            let (mut used, rest): (Vec<_>, Vec<_>) =
                (0..families.len() as u32).partition(|&it| flags(it).contains(Kind::COMPUTE));
            ensure!(!used.is_empty(), "no compute queue");
            used.extend(rest.into_iter().filter(|&it| flags(it).contains(Kind::TRANSFER)));
            let count = |family: u32| families[family as usize].queue_count.min(2);
            let create = |&family: &u32| {
                let info = vk::DeviceQueueCreateInfo::default().queue_family_index(family);
                info.queue_priorities(&[1.0; 2][..count(family) as usize])
            };
            let queues: Vec<_> = used.iter().map(create).collect();
            let has_doubles = instance.get_physical_device_features(physical).shader_float64;
            let features = vk::PhysicalDeviceFeatures::default().shader_float64(has_doubles != 0);
            let mut newer = vk::PhysicalDeviceVulkan12Features::default().timeline_semaphore(true);
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_features(&features);
            let device = instance.create_device(physical, &info.push_next(&mut newer), None)?;
            let open = |(family, index)| -> Result<Queue> {
                let mut timeline = vk::SemaphoreTypeCreateInfo::default()
                    .semaphore_type(vk::SemaphoreType::TIMELINE);
                let done = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
                let pool = vk::CommandPoolCreateInfo::default().queue_family_index(family);
                Ok(Queue {
                    name: format!("{:?} {index}", flags(family) & !Kind::SPARSE_BINDING),
                    handle: device.get_device_queue(family, index),
                    pool: device.create_command_pool(&pool, None)?,
                    done: device.create_semaphore(&done, None)?,
                    submitted: 0,
                })
            };
            let places = used.iter().flat_map(|&it| (0..count(it)).map(move |index| (it, index)));
            let properties = instance.get_physical_device_properties(physical);
            Ok(Self {
                name: properties.device_name_as_c_str()?.to_string_lossy().into_owned(),
                queues: places.map(open).collect::<Result<_>>()?,
                memory: instance.get_physical_device_memory_properties(physical),
                device,
                _loader: loader,
            })
        }
    }

    /// A copy of `data`, in the device's own memory if the host can see that.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        self.mapped(data, Flags::DEVICE_LOCAL)
    }

    fn mapped<T: Pod>(&self, data: &[T], preferred: Flags) -> Result<Buffer<T>> {
        let size = size_of_val(data) as u64;
        let (handle, memory) =
            self.allocate(size, Flags::HOST_VISIBLE | Flags::HOST_COHERENT, preferred)?;
        // SAFETY: the mapping is never undone, is aligned to 64 bytes, and holds `data.len()` values.
        unsafe {
            let mapped = self.device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty())?;
            let contents = std::slice::from_raw_parts_mut(mapped.cast(), data.len());
            contents.copy_from_slice(data);
            Ok(Buffer { handle, contents })
        }
    }

    fn allocate(
        &self,
        size: u64,
        required: Flags,
        preferred: Flags,
    ) -> Result<(vk::Buffer, vk::DeviceMemory)> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::STORAGE_BUFFER | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size).usage(usage);
        // SAFETY: the buffer is new, and gets memory that meets its requirements.
        unsafe {
            let handle = self.device.create_buffer(&info, None)?;
            let needs = self.device.get_buffer_memory_requirements(handle);
            let flags = |index: &u32| self.memory.memory_types[*index as usize].property_flags;
            let kind = (0..self.memory.memory_type_count)
                .filter(|index| needs.memory_type_bits >> index & 1 == 1)
                .filter(|index| flags(index).contains(required))
                .min_by_key(|index| !flags(index).contains(preferred))
                .with_context(|| format!("no memory is {required:?}"))?;
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(kind);
            let memory = self.device.allocate_memory(&info, None)?;
            self.device.bind_buffer_memory(handle, memory, 0)?;
            Ok((handle, memory))
        }
    }

    /// Records a copy of `size` bytes from the host's memory to the device's, and one back, for a queue.
    pub fn record_copies(&self, size: usize, queue: usize) -> Result<[Work; 2]> {
        let host = self.mapped(&vec![1u8; size], Flags::HOST_CACHED)?.handle;
        let (local, _) = self.allocate(size as u64, Flags::DEVICE_LOCAL, Flags::empty())?;
        let whole = [vk::BufferCopy::default().size(size as u64)];
        let copy = |from, to| {
            // SAFETY: both buffers have `size` bytes.
            self.work(queue, |commands| unsafe {
                self.device.cmd_copy_buffer(commands, from, to, &whole)
            })
        };
        Ok([copy(host, local)?, copy(local, host)?])
    }

    /// Creates a pipeline and records a dispatch of it, with the buffer at binding 0.
    pub fn record<T>(&self, code: &[u32], buffer: &Buffer<T>, groups: u32) -> Result<Work> {
        let (device, kind) = (&self.device, vk::DescriptorType::STORAGE_BUFFER);
        let (stage, point) = (vk::ShaderStageFlags::COMPUTE, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: every structure outlives the call that it is given to, and `code` is valid SPIR-V.
        unsafe {
            let binding =
                vk::DescriptorSetLayoutBinding::default().descriptor_type(kind).descriptor_count(1);
            let bindings = [binding.stage_flags(stage)];
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let set_layouts = [device.create_descriptor_set_layout(&info, None)?];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts);
            let layout = device.create_pipeline_layout(&info, None)?;
            let module = device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(code), None)?;
            let shader = vk::PipelineShaderStageCreateInfo::default()
                .stage(stage)
                .module(module)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(shader).layout(layout);
            let pipelines =
                device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let pipeline = pipelines.map_err(|(_, error)| error)?[0];

            let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 1 }];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = device.create_descriptor_pool(&info, None)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(&set_layouts);
            let sets = device.allocate_descriptor_sets(&info)?;
            let whole =
                [vk::DescriptorBufferInfo::default().buffer(buffer.handle).range(vk::WHOLE_SIZE)];
            let write = vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(kind);
            device.update_descriptor_sets(&[write.buffer_info(&whole)], &[]);

            self.work(0, |commands| {
                device.cmd_bind_pipeline(commands, point, pipeline);
                device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]);
                device.cmd_dispatch(commands, groups, 1, 1);
                let written = vk::MemoryBarrier::default()
                    .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                    .dst_access_mask(vk::AccessFlags::HOST_READ);
                device.cmd_pipeline_barrier(
                    commands,
                    vk::PipelineStageFlags::COMPUTE_SHADER,
                    vk::PipelineStageFlags::HOST,
                    vk::DependencyFlags::empty(),
                    &[written],
                    &[],
                    &[],
                );
            })
        }
    }

    fn work(&self, queue: usize, record: impl FnOnce(vk::CommandBuffer)) -> Result<Work> {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.queues[queue].pool);
        // SAFETY: the command buffer is new, and is recorded between its beginning and its end.
        unsafe {
            let commands = self.device.allocate_command_buffers(&info.command_buffer_count(1))?[0];
            self.device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            record(commands);
            self.device.end_command_buffer(commands)?;
            Ok(Work(commands, queue))
        }
    }

    /// Submits work and waits for it, by polling or by blocking.
    pub fn run(&mut self, work: Work, poll: bool) -> Result<()> {
        self.run_together(&[work], poll)
    }

    /// The same for several pieces of work, each of which has a queue of its own.
    pub fn run_together(&mut self, all: &[Work], poll: bool) -> Result<()> {
        for &Work(commands, queue) in all {
            let queue = &mut self.queues[queue];
            queue.submitted += 1;
            let (commands, semaphores, values) = ([commands], [queue.done], [queue.submitted]);
            let mut timeline =
                vk::TimelineSemaphoreSubmitInfo::default().signal_semaphore_values(&values);
            let submit =
                vk::SubmitInfo::default().command_buffers(&commands).signal_semaphores(&semaphores);
            let submit = [submit.push_next(&mut timeline)];
            // SAFETY: the command buffer's last run has ended, and `&mut self` owns the queue.
            unsafe { self.device.queue_submit(queue.handle, &submit, vk::Fence::null()) }?;
        }
        for &Queue { done, submitted, .. } in all.iter().map(|work| &self.queues[work.1]) {
            let (semaphores, values) = ([done], [submitted]);
            let wait = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
            // SAFETY: the semaphore is never destroyed.
            unsafe {
                while poll && self.device.get_semaphore_counter_value(done)? < submitted {}
                self.device.wait_semaphores(&wait, u64::MAX)?;
            }
        }
        Ok(())
    }
}
