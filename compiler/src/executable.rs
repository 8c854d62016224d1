//! A whole program, ready to give shaders for one device.

use vkcl_ir::KernelInfo;

use crate::{Built, Interface, Object, Target, Variant};

/// A kernel of an executable.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// Its name.
    pub name: String,
    /// Its arguments and attributes.
    pub info: KernelInfo,
}

/// The memory that a kernel needs, whatever its arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemoryUse {
    /// Its local variables, per work-group.
    pub local_bytes: u64,
    /// An estimate of its private memory, per work-item.
    pub private_bytes: u64,
}

/// A Vulkan compute shader.
#[derive(Clone, Debug)]
pub struct Shader {
    /// The SPIR-V module. Its entry point is `main`.
    pub words: Vec<u32>,
    /// What a dispatch must give it.
    pub interface: Interface,
}

/// Why a kernel could not become a shader, as a sentence for the log.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ShaderError(String);

/// A whole program for one device. Its methods may run on several threads at once.
pub struct Executable {
    kernels: Vec<Kernel>,
}

impl Executable {
    /// Adds the built-in functions to an object of any kind, and checks that it is a whole
    /// program that the device can run. No kernel is optimised until it is needed.
    pub fn new(_object: &Object, _target: &Target) -> Built<Self> {
        Built::failure("no back end")
    }

    /// The kernels, in the order of their definitions. Other methods take an index into these.
    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    /// The size of the program's variables and constants on the device. It may be zero.
    pub fn data_size(&self) -> u64 {
        0
    }

    /// Their initial bytes, when they are placed at `address`, a multiple of [`Self::data_align`].
    pub fn data_image(&self, _address: u64) -> Vec<u8> {
        Vec::new()
    }

    /// The alignment that the program's data needs.
    pub fn data_align(&self) -> u64 {
        1
    }

    /// `CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE`. Unless it is zero, kernels may write the data.
    pub fn global_variable_bytes(&self) -> u64 {
        0
    }

    /// The memory that a kernel needs. This optimises the kernel, unless that was done before.
    pub fn memory_use(&self, _kernel: usize) -> Result<MemoryUse, ShaderError> {
        Ok(MemoryUse::default())
    }

    /// Makes the shader for one variant of a kernel. The caller keeps it: only the work that all
    /// variants share is remembered here.
    pub fn shader(&self, _kernel: usize, _variant: &Variant) -> Result<Shader, ShaderError> {
        Err(ShaderError("no back end".into()))
    }
}
