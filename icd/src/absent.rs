//! Entry points of features that vkcl does not offer. Each gives the error that the specification
//! prescribes.
//!
//! One that returns a status code declares only the parameters that it reads, which the C calling
//! convention allows. The others declare all of theirs, because `errcode_ret` comes last.

use opencl_sys::{cl_int, cl_mem_flags, cl_uint};

use crate::abi::{Handle, Host, In, Result, error};
use crate::context::Context;
use crate::device::Device;
use crate::event::Event;
use crate::memory::Mem;
use crate::platform::Platform;
use crate::program::Program;
use crate::queue::Queue;

pub fn create_sub_devices(in_device: Handle<Device>) -> Result {
    in_device.get("in_device")?;
    Err(error!(CL_INVALID_VALUE, "the device supports no partition type"))
}

pub fn set_command_queue_property(command_queue: Handle<Queue>) -> Result {
    command_queue.get("command_queue")?;
    Err(error!(CL_INVALID_OPERATION, "the properties of a command-queue cannot be changed"))
}

pub fn set_default_device_command_queue(
    context: Handle<Context>,
    device: Handle<Device>,
) -> Result {
    context.get("context")?.device(device, "device")?;
    Err(error!(CL_INVALID_OPERATION, "the device has no on-device queues"))
}

pub fn enqueue_native_kernel(command_queue: Handle<Queue>) -> Result {
    command_queue.get("command_queue")?;
    Err(error!(CL_INVALID_OPERATION, "the device cannot run native kernels"))
}

pub fn create_pipe(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _packet_size: cl_uint,
    _max_packets: cl_uint,
    _properties: Host,
) -> Result<Handle<Mem>> {
    context.get("context")?;
    Err(error!(CL_INVALID_OPERATION, "no device in the context supports pipes"))
}

pub fn get_pipe_info(_pipe: Handle<Mem>) -> Result {
    Err(error!(CL_INVALID_MEM_OBJECT, "pipe is not a pipe, since no device supports them"))
}

pub fn create_program_with_built_in_kernels(
    context: Handle<Context>,
    num_devices: cl_uint,
    device_list: In<Handle<Device>>,
    _kernel_names: In<u8>,
) -> Result<Handle<Program>> {
    let context = context.get("context")?;
    for device in device_list.non_empty(num_devices, "device_list")? {
        context.device(device, "an entry of device_list")?;
    }
    Err(error!(CL_INVALID_VALUE, "kernel_names is not valid: the devices have no built-in kernels"))
}

pub fn set_program_release_callback(program: Handle<Program>) -> Result {
    program.get("program")?;
    Err(error!(CL_INVALID_OPERATION, "no device supports destructors of program-scope variables"))
}

fn unshared<T>(context: Handle<Context>, api: &str) -> Result<T> {
    context.get("context")?;
    Err(error!(CL_INVALID_CONTEXT, "the context does not share objects with {api}"))
}

pub fn from_gl_buffer(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _name: cl_uint,
) -> Result<Handle<Mem>> {
    unshared(context, "OpenGL")
}

pub fn from_gl_texture(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _target: cl_uint,
    _level: cl_int,
    _name: cl_uint,
) -> Result<Handle<Mem>> {
    unshared(context, "OpenGL")
}

pub fn from_gl_sync(context: Handle<Context>, _sync: Host) -> Result<Handle<Event>> {
    unshared(context, "OpenGL")
}

pub fn from_egl_sync(
    context: Handle<Context>,
    _sync: Host,
    _display: Host,
) -> Result<Handle<Event>> {
    unshared(context, "EGL")
}

pub fn from_egl_image(
    context: Handle<Context>,
    _display: Host,
    _image: Host,
    _flags: cl_mem_flags,
    _properties: Host,
) -> Result<Handle<Mem>> {
    unshared(context, "EGL")
}

pub fn from_d3d_buffer(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _resource: Host,
) -> Result<Handle<Mem>> {
    unshared(context, "Direct3D")
}

pub fn from_d3d_texture(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _resource: Host,
    _subresource: cl_uint,
) -> Result<Handle<Mem>> {
    unshared(context, "Direct3D")
}

pub fn from_dx9_surface(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _adapter_type: cl_uint,
    _surface_info: Host,
    _plane: cl_uint,
) -> Result<Handle<Mem>> {
    unshared(context, "Direct3D")
}

pub fn gl_object_info(memobj: Handle<Mem>) -> Result {
    memobj.get("memobj")?;
    Err(error!(CL_INVALID_GL_OBJECT, "memobj was not made from an OpenGL object"))
}

pub fn gl_context_info(_properties: In<isize>) -> Result {
    Err(error!(CL_INVALID_OPERATION, "the platform does not share objects with OpenGL"))
}

pub fn devices_for_sharing(platform: Handle<Platform>) -> Result {
    platform.get("platform")?;
    Err(error!(CL_DEVICE_NOT_FOUND, "no device shares objects with Direct3D"))
}

/// `clEnqueueAcquire*` and `clEnqueueRelease*`
pub fn transfer_shared(command_queue: Handle<Queue>) -> Result {
    unshared(command_queue.get("command_queue")?.context.handle(), "a graphics API")
}
