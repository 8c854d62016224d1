//! Kernel arguments.

use std::sync::{Arc, Weak};

use opencl_sys::*;
use vkcl_compiler::{ArgInfo, ArgKind, ImageAccess, ImageDim, Space};
use vkcl_layer::ArgValue;

use super::Kernel;
use crate::abi::{Bytes, Error, Handle, Host, Object, Ref, Result, ensure, error};
use crate::context::Context;
use crate::device::Device;
use crate::image::Sampler;
use crate::memory::{Mem, Storage};

/// What an argument has been set to. A kernel keeps no memory alive, so memory is looked up again
/// at each launch.
#[derive(Clone)]
pub(super) enum Arg {
    /// Refers to no memory.
    Value(ArgValue),
    Mem(Weak<Object<Mem>>),
    Svm(Host),
    /// It may be any pointer at all.
    Usm(Host),
    DeviceAddress(u64),
}

const NULL: Arg = Arg::Value(ArgValue::Buffer(None));

impl Arg {
    pub(super) fn resolve(&self, context: &Context, device: &Device) -> Result<ArgValue> {
        let gone = |what| error!(CL_INVALID_KERNEL_ARGS, "{what}");
        let buffer = match self {
            Self::Value(value) => return Ok(value.clone()),
            Self::Mem(mem) => {
                let mem =
                    mem.upgrade().ok_or_else(|| gone("its memory object has been released"))?;
                mem.check_alignment(device, "its sub-buffer")?;
                match &mem.storage {
                    Storage::Buffer(buffer) => buffer.clone(),
                    Storage::Image(image) => return Ok(ArgValue::Image(image.argument(device)?)),
                }
            }
            Self::Svm(pointer) => context.svm.pointer(*pointer).ok_or_else(|| {
                error!(CL_INVALID_OPERATION, "it does not point into an SVM allocation")
            })?,
            Self::Usm(pointer) => match context.svm.pointer(*pointer) {
                Some(buffer) => buffer,
                None => return Ok(ArgValue::Bytes(pointer.address().to_ne_bytes()[..].into())),
            },
            Self::DeviceAddress(address) => context
                .addresses
                .pointer(device, *address)
                .ok_or_else(|| gone("it does not point into a buffer"))?,
        };
        ensure!(
            buffer.is_on(device.layer),
            CL_INVALID_OPERATION,
            "it points into an allocation that the device cannot reach"
        );
        Ok(ArgValue::Buffer(Some(buffer)))
    }
}

impl Kernel {
    pub(super) fn parameter(&self, index: cl_uint) -> Result<&ArgInfo> {
        let (name, args) = (&self.definition().name, &self.definition().info.args);
        args.get(index as usize).ok_or_else(|| {
            error!(
                CL_INVALID_ARG_INDEX,
                "arg_index is {index} but {name} has {} arguments",
                args.len()
            )
        })
    }

    /// Says in an error which argument it is about.
    pub(super) fn name_argument(&self, index: usize, mut error: Error) -> Error {
        let (kernel, arg) = (self.definition(), &self.definition().info.args[index]);
        error.reason = format!(
            "argument {index} of {} ({} {}): {}",
            kernel.name, arg.type_name, arg.name, error.reason
        );
        error
    }

    fn set(&self, index: cl_uint, read: impl FnOnce(ArgKind) -> Result<Arg>) -> Result {
        let arg = read(self.parameter(index)?.kind)
            .map_err(|error| self.name_argument(index as usize, error))?;
        self.args.lock()[index as usize] = Some(arg);
        Ok(())
    }

    /// The values for a launch on a device.
    pub(super) fn values(&self, device: &Device) -> Result<Vec<ArgValue>> {
        let resolve = |(index, arg): (usize, &Option<Arg>)| {
            arg.as_ref()
                .ok_or_else(|| error!(CL_INVALID_KERNEL_ARGS, "it has not been set"))
                .and_then(|arg| arg.resolve(&self.program.context, device))
                .map_err(|error| self.name_argument(index, error))
        };
        let args = self.args.lock();
        let mut values = Vec::with_capacity(args.len());
        for arg in args.iter().enumerate() {
            values.push(resolve(arg)?);
        }
        Ok(values)
    }

    /// The sum of the sizes of the local arguments that have been set.
    pub(super) fn local_argument_bytes(&self) -> u64 {
        let add = |sum: u64, arg: &Option<Arg>| match arg {
            Some(Arg::Value(ArgValue::Local(size))) => sum.saturating_add(*size),
            _ => sum,
        };
        self.args.lock().iter().fold(0, add)
    }
}

fn check_size(size: usize, expected: usize) -> Result {
    ensure!(size == expected, CL_INVALID_ARG_SIZE, "arg_size is {size} but must be {expected}");
    Ok(())
}

/// The handle that `arg_value` points to. A null `arg_value` gives a null handle.
fn read_handle<T>(value: Bytes) -> Result<Handle<T>> {
    check_size(value.size(), size_of::<Handle<T>>())?;
    Ok(value.values().next().unwrap_or_default())
}

fn read_image(mem: &Ref<Mem>, dim: ImageDim, access: ImageAccess) -> Result<Arg> {
    ensure!(
        mem.image("*arg_value")?.dim() == dim,
        CL_INVALID_MEM_OBJECT,
        "*arg_value is an image of another type"
    );
    let (denial, name) = match access {
        ImageAccess::ReadOnly => (CL_MEM_WRITE_ONLY, "CL_MEM_WRITE_ONLY"),
        ImageAccess::WriteOnly => (CL_MEM_READ_ONLY, "CL_MEM_READ_ONLY"),
        ImageAccess::ReadWrite => (0, ""),
    };
    ensure!(
        mem.flags & denial == 0,
        CL_INVALID_ARG_VALUE,
        "it is {access} but the image was made with {name}"
    );
    Ok(Arg::Mem(Arc::downgrade(mem)))
}

pub(super) fn read_arg(kernel: &Kernel, kind: ArgKind, value: Bytes) -> Result<Arg> {
    let (context, size) = (&kernel.program.context, value.size());
    match kind {
        ArgKind::Value { size: expected } | ArgKind::Aggregate { size: expected, .. } => {
            check_size(size, expected as usize)?;
            let bytes =
                value.get().ok_or_else(|| error!(CL_INVALID_ARG_VALUE, "arg_value is NULL"))?;
            Ok(Arg::Value(ArgValue::Bytes(bytes.into())))
        }
        ArgKind::Pointer(Space::Local) => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "arg_value must be NULL for local memory"
            );
            ensure!(
                size > 0 || kernel.instances[0].allows_empty_local,
                CL_INVALID_ARG_SIZE,
                "arg_size is 0, which needs OpenCL 3.1 and a program built for it"
            );
            Ok(Arg::Value(ArgValue::Local(size as u64)))
        }
        ArgKind::Pointer(_) => {
            let handle = read_handle::<Mem>(value)?;
            if handle.is_null() {
                return Ok(NULL);
            }
            let mem = context.member(handle, "*arg_value")?;
            mem.buffer("*arg_value")?;
            Ok(Arg::Mem(Arc::downgrade(&mem)))
        }
        ArgKind::Image(dim, access) => {
            read_image(&context.member(read_handle(value)?, "*arg_value")?, dim, access)
        }
        ArgKind::Sampler => {
            let sampler = context.member::<Sampler>(read_handle(value)?, "*arg_value")?;
            Ok(Arg::Value(ArgValue::Sampler(sampler.bits())))
        }
    }
}

pub fn set_kernel_arg(kernel: Handle<Kernel>, arg_index: cl_uint, arg_value: Bytes) -> Result {
    let kernel = kernel.get("kernel")?;
    kernel.set(arg_index, |kind| read_arg(&kernel, kind, arg_value))
}

const NO_POINTER: &str = "it is not a pointer to global or constant memory";

fn takes_address(kind: ArgKind) -> bool {
    matches!(kind, ArgKind::Pointer(Space::Global | Space::Constant))
}

pub(super) fn read_svm_pointer(kind: ArgKind, value: Host) -> Result<Arg> {
    ensure!(takes_address(kind), CL_INVALID_ARG_VALUE, "{NO_POINTER}");
    Ok(if value.is_null() { NULL } else { Arg::Svm(value) })
}

pub fn set_kernel_arg_svm_pointer(
    kernel: Handle<Kernel>,
    arg_index: cl_uint,
    arg_value: Host,
) -> Result {
    let kernel = kernel.get("kernel")?;
    kernel.program.context.check_svm()?;
    kernel.set(arg_index, |kind| read_svm_pointer(kind, arg_value))
}

pub fn set_kernel_arg_mem_pointer(
    kernel: Handle<Kernel>,
    arg_index: cl_uint,
    arg_value: Host,
) -> Result {
    kernel.get("kernel")?.set(arg_index, |kind| {
        ensure!(takes_address(kind), CL_INVALID_ARG_VALUE, "{NO_POINTER}");
        Ok(if arg_value.is_null() { NULL } else { Arg::Usm(arg_value) })
    })
}

pub fn set_kernel_arg_device_pointer(
    kernel: Handle<Kernel>,
    arg_index: cl_uint,
    arg_value: u64,
) -> Result {
    let kernel = kernel.get("kernel")?;
    kernel.program.context.check_device_addresses()?;
    kernel.set(arg_index, |kind| {
        ensure!(takes_address(kind), CL_INVALID_ARG_INDEX, "{NO_POINTER}");
        Ok(if arg_value == 0 { NULL } else { Arg::DeviceAddress(arg_value) })
    })
}

/// A kernel can reach all memory of its device, so the lists of pointers are only checked.
pub fn set_kernel_exec_info(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    value: Bytes,
) -> Result {
    let size = value.size();
    let context = kernel.get("kernel")?.program.context.clone();
    let is_valid = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => {
            context.check_svm().map(|()| size.is_multiple_of(size_of::<Host>()))?
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            context.check_device_addresses().map(|()| size.is_multiple_of(size_of::<u64>()))?
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            context.check_svm().map(|()| size == size_of::<cl_bool>())?
        }
        CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => size.is_multiple_of(size_of::<Host>()),
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL => size == size_of::<cl_bool>(),
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL => {
            context.host_memory_device().map(|_| size == size_of::<cl_bool>())?
        }
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
            ensure!(
                context.devices.iter().any(|device| device.has_shared_memory()),
                CL_INVALID_OPERATION,
                "no device in the context has shared allocations"
            );
            size == size_of::<cl_bool>()
        }
        _ => return Err(error!(CL_INVALID_VALUE, "param_name {name:#x} is not supported")),
    };
    ensure!(
        is_valid,
        CL_INVALID_VALUE,
        "param_value_size is {size}, which does not suit param_name"
    );
    ensure!(size == 0 || !value.is_null(), CL_INVALID_VALUE, "param_value is NULL");
    ensure!(
        name != CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM
            || value.values().next() == Some(CL_FALSE),
        CL_INVALID_OPERATION,
        "no device supports fine-grained system SVM"
    );
    Ok(())
}
