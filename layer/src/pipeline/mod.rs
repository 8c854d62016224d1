//! Vulkan compute pipelines.

mod cache;
mod copy_kernels;
mod statistics;

use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;

use ash::vk::{self, DescriptorType};
use smallvec::{SmallVec, smallvec};
use vkcl_compiler::{Binding, BindingKind, FieldSource, ImageDim, Interface};
use vkcl_settings::{complain, log};
use vkcl_trace::Category;

use crate::fault::{self, FaultSite};
use crate::logical::LogicalDevice;
use crate::threads::catch_panic;
use crate::{Claim, Error, Result, RuntimeCapabilities, exit, lock};
pub(crate) use cache::ProgramCache;
pub(crate) use copy_kernels::{CopyKernel, CopyKernels};

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// The stack that a driver's compiler gets, in bytes. NVIDIA's recurses along chains of dependent
/// instructions.
const DRIVER_STACK: usize = 1 << 20;
const DRIVER_STACK_PER_WORD: usize = 128;

/// One variant of a kernel.
pub(crate) struct Pipeline {
    logical: &'static LogicalDevice,
    pub interface: Interface,
    pub layout: vk::PipelineLayout,
    /// Null if it has no bindings.
    pub set_layout: vk::DescriptorSetLayout,
    pub pushes_descriptors: bool,
    /// Known only if there is a trace or a profile.
    pub resources: vkcl_trace::Resources,
    handle: OnceLock<Result<vk::Pipeline>>,
    _claim: Claim,
}

impl Pipeline {
    /// Makes its layout, which is quick. It cannot be used until it has been [compiled](Self::compile).
    pub fn new(
        logical: &'static LogicalDevice,
        name: &str,
        interface: Interface,
        words: &[u32],
    ) -> Result<Self> {
        log!(Debug, "kernel '{name}': a shader of {} words, {interface:?}", words.len());
        if let Some(folder) = &vkcl_settings::get().dump_dir
            && let Err(error) = dump(folder, name, words)
        {
            log!(Warn, "a shader could not be written to {}: {error}", folder.display());
        }
        if interface.checks.as_ref().is_some_and(|plan| plan.is_reduced) {
            complain(format_args!("kernel '{name}' is so large that only its bounds are checked"));
        }
        let (needed, limit) = (interface.local_bytes, logical.device.properties().local_memory);
        if needed > limit {
            return Err(Error::OutOfResources(format!(
                "kernel '{name}' needs {needed} bytes of local memory, and the device has {limit}"
            )));
        }
        Self::with_layout(logical, interface)
    }

    /// Has the driver compile its shader, which may take seconds. [`Self::handle`] has the outcome.
    pub fn compile(&self, name: &str, words: &[u32]) {
        lock::assert_may_block();
        let _call = exit::DriverCall::to_create();
        let _span = vkcl_trace::span(Category::Build, format_args!("pipeline {name}"));
        let create =
            |cache| create(self.logical, words, self.layout, self.interface.sub_group_size, cache);
        let stack = DRIVER_STACK + DRIVER_STACK_PER_WORD * words.len();
        let handle = catch_panic(|| {
            stacker::maybe_grow(stack, stack, || cache::pipeline(self.logical, words, create))
        });
        exit::note_compile();
        if let Ok(handle) = handle {
            statistics::report(self, name, handle);
        }
        self.handle.get_or_init(|| handle.map_err(|error| explain(name, error)));
    }

    fn with_layout(logical: &'static LogicalDevice, interface: Interface) -> Result<Self> {
        let _call = exit::DriverCall::brief();
        let count = interface.bindings.len() as u32;
        let mut pipeline = Self {
            logical,
            interface,
            layout: vk::PipelineLayout::null(),
            set_layout: vk::DescriptorSetLayout::null(),
            pushes_descriptors: logical.device.can(RuntimeCapabilities::PUSH_DESCRIPTORS)
                && count <= logical.device.probe.push_descriptors.max_push_descriptors,
            resources: Default::default(),
            handle: OnceLock::new(),
            _claim: logical.objects.clone(),
        };
        if count > 0 {
            pipeline.set_layout = pipeline.create_set_layout()?;
        }
        let (sets, size) = ([pipeline.set_layout], pipeline.interface.push_bytes);
        let ranges = [vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets[..usize::from(count > 0)])
            .push_constant_ranges(&ranges[..usize::from(size > 0)]);
        // SAFETY: the compiler keeps push constants within the device's limit.
        pipeline.layout = unsafe { logical.vk.create_pipeline_layout(&info, None) }?;
        Ok(pipeline)
    }

    fn create_set_layout(&self) -> Result<vk::DescriptorSetLayout> {
        check_bindings(self.logical.device.vk_limits(), &self.interface.bindings)?;
        let describe = |(index, binding)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(index)
                .descriptor_type(descriptor_type(binding))
                .descriptor_count(1)
                .stage_flags(COMPUTE)
        };
        let bindings: Vec<_> = (0..).zip(&self.interface.bindings).map(describe).collect();
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        if self.pushes_descriptors {
            info.flags = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        }
        // SAFETY: the bindings are within the device's limits.
        Ok(unsafe { self.logical.vk.create_descriptor_set_layout(&info, None) }?)
    }

    pub fn is_compiled(&self) -> bool {
        self.handle.get().is_some()
    }

    pub fn has_failed(&self) -> bool {
        self.handle.get().is_some_and(Result::is_err)
    }

    /// Waits until it has been compiled.
    pub fn handle(&self) -> Result<vk::Pipeline> {
        if !self.is_compiled() {
            lock::assert_may_block();
        }
        self.handle.wait().clone()
    }

    /// The argument block of a dispatch. `value` gives what each field is a part of.
    pub fn block<'a>(
        &self,
        mut value: impl FnMut(FieldSource) -> Result<FieldValue<'a>>,
    ) -> Result<SmallVec<[u8; 256]>> {
        let mut block: SmallVec<_> = smallvec![0; self.interface.block_bytes as usize];
        for field in &self.interface.fields {
            let (value, number) = (value(field.source)?, &mut [0; 8]);
            let bytes: &[u8] = match &value {
                FieldValue::Number(value) => {
                    *number = value.to_le_bytes();
                    number
                }
                FieldValue::Extent(bytes) => bytes,
                FieldValue::Bytes(bytes) => bytes,
            };
            let wanted = bytes.get(field.start as usize..).unwrap_or_default();
            let size = wanted.len().min(field.size as usize);
            block[field.offset as usize..][..size].copy_from_slice(&wanted[..size]);
        }
        Ok(block)
    }
}

/// The value of a [`FieldSource`].
#[derive(Clone, Copy)]
pub(crate) enum FieldValue<'a> {
    Number(u64),
    Extent([u8; vkcl_compiler::Extent::BYTES]),
    Bytes(&'a [u8]),
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        let Some(_call) = exit::DriverCall::to_destroy() else { return };
        let handle = self.handle.take().and_then(Result::ok).unwrap_or_default();
        // SAFETY: launches keep their pipelines alive, and each handle may be null.
        unsafe {
            self.logical.vk.destroy_pipeline(handle, None);
            self.logical.vk.destroy_pipeline_layout(self.layout, None);
            self.logical.vk.destroy_descriptor_set_layout(self.set_layout, None);
        }
    }
}

/// Has the driver compile a shader.
fn create(
    logical: &LogicalDevice,
    words: &[u32],
    layout: vk::PipelineLayout,
    sub_group_size: Option<u32>,
    cache: vk::PipelineCache,
) -> Result<vk::Pipeline> {
    fault::inject(FaultSite::Allocate)?;
    let info = vk::ShaderModuleCreateInfo::default().code(words);
    // SAFETY: the compiler writes valid SPIR-V for this device.
    let module = unsafe { logical.vk.create_shader_module(&info, None) }?;
    let mut stage =
        vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE).module(module).name(c"main");
    // Any other shader is left to the driver, which knows what width suits its registers.
    let mut sub_groups = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
    if let Some(size) = logical.device.runtime().required_sub_group_size.and(sub_group_size) {
        sub_groups.required_subgroup_size = size;
        stage = stage.push_next(&mut sub_groups);
    }
    let mut info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)];
    if statistics::are_wanted(logical) {
        info[0].flags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;
    }
    // SAFETY: the layout was made from the shader's interface, and a pipeline outlives its module.
    unsafe {
        let created = logical.vk.create_compute_pipelines(cache, &info, None);
        logical.vk.destroy_shader_module(module, None);
        Ok(created.map_err(|(_, code)| code)?[0])
    }
}

fn explain(name: &str, error: Error) -> Error {
    match error {
        Error::OutOfResources(cause) => {
            Error::OutOfResources(format!("kernel '{name}' could not be compiled: {cause}"))
        }
        _ => error,
    }
}

pub(crate) fn descriptor_type(binding: &Binding) -> DescriptorType {
    match (binding.kind, binding.dim) {
        (BindingKind::Storage, ImageDim::Buffer) => DescriptorType::STORAGE_TEXEL_BUFFER,
        (_, ImageDim::Buffer) => DescriptorType::UNIFORM_TEXEL_BUFFER,
        (BindingKind::Storage, _) => DescriptorType::STORAGE_IMAGE,
        (BindingKind::Fetched, _) => DescriptorType::SAMPLED_IMAGE,
        (BindingKind::Sampled(_), _) => DescriptorType::COMBINED_IMAGE_SAMPLER,
    }
}

/// One image may take several descriptors, so OpenCL's limits on arguments do not settle this.
fn check_bindings(limits: &vk::PhysicalDeviceLimits, bindings: &[Binding]) -> Result<()> {
    let count = |is: fn(BindingKind) -> bool| bindings.iter().filter(|it| is(it.kind)).count();
    let stored = count(|kind| kind == BindingKind::Storage);
    let samplers = count(|kind| matches!(kind, BindingKind::Sampled(_)));
    let needs = [
        (stored, limits.max_per_stage_descriptor_storage_images, "writable images"),
        (bindings.len() - stored, limits.max_per_stage_descriptor_sampled_images, "images to read"),
        (samplers, limits.max_per_stage_descriptor_samplers, "filtered images"),
        (bindings.len(), limits.max_per_stage_resources, "images"),
    ];
    match needs.into_iter().find(|&(needed, limit, _)| needed > limit as usize) {
        Some((needed, limit, what)) => Err(Error::OutOfResources(format!(
            "the kernel needs {needed} {what}, and the device has {limit}"
        ))),
        None => Ok(()),
    }
}

/// Writes `NAME-HASH.spv`, which appears whole or not at all.
fn dump(folder: &Path, name: &str, words: &[u32]) -> std::io::Result<()> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let is_plain = |letter: &char| letter.is_alphanumeric() || *letter == '_';
    let name: String = name.chars().filter(is_plain).take(48).collect();
    let path = folder.join(format!("{name}-{}.spv", &blake3::hash(&bytes).to_hex()[..16]));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&bytes)?;
    Ok(file.persist(path).map(drop)?)
}
