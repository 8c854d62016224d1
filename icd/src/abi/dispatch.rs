//! The dispatch table, the extension functions, and the symbols that the ICD loader looks up.
//!
//! The table points at private functions: were they exported, the loader's own `cl*` symbols would
//! take their place.

use opencl_sys::{CL_SUCCESS, cl_int, cl_uint};

use super::entry::{Function, entry};
use super::{Handle, In, Out, Result};
use crate::command_buffer::{self, CommandBuffer};
use crate::context::{self, Context};
use crate::event::{self, Event};
use crate::image::{self, Sampler};
use crate::kernel::{self, Kernel};
use crate::memory::{self, Mem};
use crate::platform::{self, Platform};
use crate::program::{self, Program};
use crate::queue::{self, Queue};
use crate::{absent, device, svm};

/// `cl_icd_dispatch`, as of OpenCL 3.1.
pub type Table = [Function; 150];

/// Every core entry point, in the order of `cl_icd.h`.
pub static TABLE: Table = [
    entry!(status clGetPlatformIDs = platform::get_platform_ids),
    entry!(status clGetPlatformInfo = platform::get_platform_info),
    entry!(status clGetDeviceIDs = device::get_device_ids),
    entry!(status clGetDeviceInfo = device::get_device_info),
    entry!(create clCreateContext = context::create_context),
    entry!(create clCreateContextFromType = context::create_context_from_type),
    entry!(status clRetainContext = Handle::<Context>::retain),
    entry!(status clReleaseContext = Handle::<Context>::release),
    entry!(status clGetContextInfo = context::get_context_info),
    entry!(create clCreateCommandQueue = queue::create_command_queue),
    entry!(status clRetainCommandQueue = Handle::<Queue>::retain),
    entry!(status clReleaseCommandQueue = queue::release_command_queue),
    entry!(status clGetCommandQueueInfo = queue::get_command_queue_info),
    entry!(status clSetCommandQueueProperty = absent::set_command_queue_property),
    entry!(create clCreateBuffer = memory::create_buffer),
    entry!(create clCreateImage2D = image::create_image_2d),
    entry!(create clCreateImage3D = image::create_image_3d),
    entry!(status clRetainMemObject = Handle::<Mem>::retain),
    entry!(status clReleaseMemObject = Handle::<Mem>::release),
    entry!(status clGetSupportedImageFormats = image::get_supported_image_formats),
    entry!(status clGetMemObjectInfo = memory::get_mem_object_info),
    entry!(status clGetImageInfo = image::get_image_info),
    entry!(create clCreateSampler = image::create_sampler),
    entry!(status clRetainSampler = Handle::<Sampler>::retain),
    entry!(status clReleaseSampler = Handle::<Sampler>::release),
    entry!(status clGetSamplerInfo = image::get_sampler_info),
    entry!(create clCreateProgramWithSource = program::create_program_with_source),
    entry!(create clCreateProgramWithBinary = program::create_program_with_binary),
    entry!(status clRetainProgram = Handle::<Program>::retain),
    entry!(status clReleaseProgram = Handle::<Program>::release),
    entry!(status clBuildProgram = program::build_program),
    Function::of(unload_compiler),
    entry!(status clGetProgramInfo = program::get_program_info),
    entry!(status clGetProgramBuildInfo = program::get_program_build_info),
    entry!(create clCreateKernel = kernel::create_kernel),
    entry!(status clCreateKernelsInProgram = kernel::create_kernels_in_program),
    entry!(status clRetainKernel = Handle::<Kernel>::retain),
    entry!(status clReleaseKernel = Handle::<Kernel>::release),
    entry!(status clSetKernelArg = kernel::set_kernel_arg),
    entry!(status clGetKernelInfo = kernel::get_kernel_info),
    entry!(status clGetKernelWorkGroupInfo = kernel::get_kernel_work_group_info),
    entry!(status clWaitForEvents = event::wait_for_events),
    entry!(status clGetEventInfo = event::get_event_info),
    entry!(status clRetainEvent = Handle::<Event>::retain),
    entry!(status clReleaseEvent = Handle::<Event>::release),
    entry!(status clGetEventProfilingInfo = event::get_event_profiling_info),
    entry!(status clFlush = queue::flush),
    entry!(status clFinish = queue::finish),
    entry!(status clEnqueueReadBuffer = memory::enqueue_read_buffer),
    entry!(status clEnqueueWriteBuffer = memory::enqueue_write_buffer),
    entry!(status clEnqueueCopyBuffer = memory::enqueue_copy_buffer),
    entry!(status clEnqueueReadImage = image::enqueue_transfer_image::<false>),
    entry!(status clEnqueueWriteImage = image::enqueue_transfer_image::<true>),
    entry!(status clEnqueueCopyImage = image::enqueue_copy_image),
    entry!(status clEnqueueCopyImageToBuffer = image::enqueue_copy_image_to_buffer),
    entry!(status clEnqueueCopyBufferToImage = image::enqueue_copy_buffer_to_image),
    entry!(create clEnqueueMapBuffer = memory::enqueue_map_buffer),
    entry!(create clEnqueueMapImage = image::enqueue_map_image),
    entry!(status clEnqueueUnmapMemObject = memory::enqueue_unmap_mem_object),
    entry!(status clEnqueueNDRangeKernel = kernel::enqueue_nd_range_kernel),
    entry!(status clEnqueueTask = kernel::enqueue_task),
    entry!(status clEnqueueNativeKernel = absent::enqueue_native_kernel),
    entry!(status clEnqueueMarker = queue::enqueue_marker),
    entry!(status clEnqueueWaitForEvents = queue::enqueue_wait_for_events),
    entry!(status clEnqueueBarrier = queue::enqueue_barrier),
    entry!(value clGetExtensionFunctionAddress = find),
    entry!(create clCreateFromGLBuffer = absent::from_gl_buffer),
    entry!(create clCreateFromGLTexture2D = absent::from_gl_texture),
    entry!(create clCreateFromGLTexture3D = absent::from_gl_texture),
    entry!(create clCreateFromGLRenderbuffer = absent::from_gl_buffer),
    entry!(status clGetGLObjectInfo = absent::gl_object_info),
    entry!(status clGetGLTextureInfo = absent::gl_object_info),
    entry!(status clEnqueueAcquireGLObjects = absent::transfer_shared),
    entry!(status clEnqueueReleaseGLObjects = absent::transfer_shared),
    entry!(status clGetGLContextInfoKHR = absent::gl_context_info),
    entry!(status clGetDeviceIDsFromD3D10KHR = absent::devices_for_sharing),
    entry!(create clCreateFromD3D10BufferKHR = absent::from_d3d_buffer),
    entry!(create clCreateFromD3D10Texture2DKHR = absent::from_d3d_texture),
    entry!(create clCreateFromD3D10Texture3DKHR = absent::from_d3d_texture),
    entry!(status clEnqueueAcquireD3D10ObjectsKHR = absent::transfer_shared),
    entry!(status clEnqueueReleaseD3D10ObjectsKHR = absent::transfer_shared),
    entry!(status clSetEventCallback = event::set_event_callback),
    entry!(create clCreateSubBuffer = memory::create_sub_buffer),
    entry!(status clSetMemObjectDestructorCallback = memory::set_mem_object_destructor_callback),
    entry!(create clCreateUserEvent = event::create_user_event),
    entry!(status clSetUserEventStatus = event::set_user_event_status),
    entry!(status clEnqueueReadBufferRect = memory::enqueue_transfer_rect::<false>),
    entry!(status clEnqueueWriteBufferRect = memory::enqueue_transfer_rect::<true>),
    entry!(status clEnqueueCopyBufferRect = memory::enqueue_copy_buffer_rect),
    entry!(status clCreateSubDevicesEXT = absent::create_sub_devices),
    entry!(status clRetainDeviceEXT = device::check),
    entry!(status clReleaseDeviceEXT = device::check),
    entry!(create clCreateEventFromGLsyncKHR = absent::from_gl_sync),
    entry!(status clCreateSubDevices = absent::create_sub_devices),
    entry!(status clRetainDevice = device::check),
    entry!(status clReleaseDevice = device::check),
    entry!(create clCreateImage = image::create_image),
    entry!(create clCreateProgramWithBuiltInKernels = absent::create_program_with_built_in_kernels),
    entry!(status clCompileProgram = program::compile_program),
    entry!(value clLinkProgram = program::link_program),
    entry!(status clUnloadPlatformCompiler = program::unload_platform_compiler),
    entry!(status clGetKernelArgInfo = kernel::get_kernel_arg_info),
    entry!(status clEnqueueFillBuffer = memory::enqueue_fill_buffer),
    entry!(status clEnqueueFillImage = image::enqueue_fill_image),
    entry!(status clEnqueueMigrateMemObjects = memory::enqueue_migrate_mem_objects),
    entry!(status clEnqueueMarkerWithWaitList = queue::enqueue_marker_with_wait_list),
    entry!(status clEnqueueBarrierWithWaitList = queue::enqueue_barrier_with_wait_list),
    entry!(value clGetExtensionFunctionAddressForPlatform = find_for_platform),
    entry!(create clCreateFromGLTexture = absent::from_gl_texture),
    entry!(status clGetDeviceIDsFromD3D11KHR = absent::devices_for_sharing),
    entry!(create clCreateFromD3D11BufferKHR = absent::from_d3d_buffer),
    entry!(create clCreateFromD3D11Texture2DKHR = absent::from_d3d_texture),
    entry!(create clCreateFromD3D11Texture3DKHR = absent::from_d3d_texture),
    entry!(create clCreateFromDX9MediaSurfaceKHR = absent::from_dx9_surface),
    entry!(status clEnqueueAcquireD3D11ObjectsKHR = absent::transfer_shared),
    entry!(status clEnqueueReleaseD3D11ObjectsKHR = absent::transfer_shared),
    entry!(status clGetDeviceIDsFromDX9MediaAdapterKHR = absent::devices_for_sharing),
    entry!(status clEnqueueAcquireDX9MediaSurfacesKHR = absent::transfer_shared),
    entry!(status clEnqueueReleaseDX9MediaSurfacesKHR = absent::transfer_shared),
    entry!(create clCreateFromEGLImageKHR = absent::from_egl_image),
    entry!(status clEnqueueAcquireEGLObjectsKHR = absent::transfer_shared),
    entry!(status clEnqueueReleaseEGLObjectsKHR = absent::transfer_shared),
    entry!(create clCreateEventFromEGLSyncKHR = absent::from_egl_sync),
    entry!(create clCreateCommandQueueWithProperties = queue::create_command_queue_with_properties),
    entry!(create clCreatePipe = absent::create_pipe),
    entry!(status clGetPipeInfo = absent::get_pipe_info),
    entry!(value clSVMAlloc = svm::svm_alloc),
    entry!(value clSVMFree = svm::svm_free),
    entry!(status clEnqueueSVMFree = svm::enqueue_svm_free),
    entry!(status clEnqueueSVMMemcpy = svm::enqueue_svm_memcpy),
    entry!(status clEnqueueSVMMemFill = svm::enqueue_svm_mem_fill),
    entry!(status clEnqueueSVMMap = svm::enqueue_svm_map),
    entry!(status clEnqueueSVMUnmap = svm::enqueue_svm_unmap),
    entry!(create clCreateSamplerWithProperties = image::create_sampler_with_properties),
    entry!(status clSetKernelArgSVMPointer = kernel::set_kernel_arg_svm_pointer),
    entry!(status clSetKernelExecInfo = kernel::set_kernel_exec_info),
    entry!(status clGetKernelSubGroupInfoKHR = kernel::get_kernel_sub_group_info),
    entry!(create clCloneKernel = kernel::clone_kernel),
    entry!(create clCreateProgramWithIL = program::create_program_with_il),
    entry!(status clEnqueueSVMMigrateMem = svm::enqueue_svm_migrate_mem),
    entry!(status clGetDeviceAndHostTimer = device::get_device_and_host_timer),
    entry!(status clGetHostTimer = device::get_host_timer),
    entry!(status clGetKernelSubGroupInfo = kernel::get_kernel_sub_group_info),
    entry!(status clSetDefaultDeviceCommandQueue = absent::set_default_device_command_queue),
    entry!(status clSetProgramReleaseCallback = absent::set_program_release_callback),
    entry!(status clSetProgramSpecializationConstant = program::set_program_specialization_constant),
    entry!(create clCreateBufferWithProperties = memory::create_buffer_with_properties),
    entry!(create clCreateImageWithProperties = image::create_image_with_properties),
    entry!(status clSetContextDestructorCallback = context::set_context_destructor_callback),
    entry!(status clGetKernelSuggestedLocalWorkSize = kernel::get_kernel_suggested_local_work_size),
];

/// Lists entry points with their names.
macro_rules! named {
    ($($style:ident $name:ident = $function:path,)*) => {
        &[$((stringify!($name), entry!($style $name = $function))),*]
    };
}

/// The entry points that are found by name.
static EXTENSIONS: &[(&str, Function)] = named![
    status clIcdGetPlatformIDsKHR = platform::get_platform_ids,
    status clGetPlatformInfo = platform::get_platform_info,
    create clCreateCommandQueueWithPropertiesKHR = queue::create_command_queue_with_properties,
    create clCreateProgramWithILKHR = program::create_program_with_il,
    status clGetImageRequirementsInfoEXT = image::get_image_requirements_info,
    status clGetKernelSubGroupInfoKHR = kernel::get_kernel_sub_group_info,
    status clSetKernelArgDevicePointerEXT = kernel::set_kernel_arg_device_pointer,
    status clGetKernelSuggestedLocalWorkSizeKHR = kernel::get_kernel_suggested_local_work_size,
    create clCreateCommandBufferKHR = command_buffer::create,
    status clRetainCommandBufferKHR = Handle::<CommandBuffer>::retain,
    status clReleaseCommandBufferKHR = Handle::<CommandBuffer>::release,
    status clFinalizeCommandBufferKHR = command_buffer::finalize,
    status clEnqueueCommandBufferKHR = command_buffer::enqueue,
    status clGetCommandBufferInfoKHR = command_buffer::get_info,
    status clCommandBarrierWithWaitListKHR = command_buffer::barrier,
    status clCommandNDRangeKernelKHR = command_buffer::launch,
    status clCommandCopyBufferKHR = command_buffer::copy_buffer,
    status clCommandCopyBufferRectKHR = command_buffer::copy_buffer_rect,
    status clCommandCopyBufferToImageKHR = command_buffer::copy_buffer_to_image,
    status clCommandCopyImageKHR = command_buffer::copy_image,
    status clCommandCopyImageToBufferKHR = command_buffer::copy_image_to_buffer,
    status clCommandFillBufferKHR = command_buffer::fill_buffer,
    status clCommandFillImageKHR = command_buffer::fill_image,
    status clCommandSVMMemcpyKHR = command_buffer::svm_memcpy,
    status clCommandSVMMemFillKHR = command_buffer::svm_mem_fill,
];

fn lookup(func_name: In<u8>) -> Function {
    let entry = EXTENSIONS.iter().find(|(name, _)| func_name.c_string() == Some(name.as_bytes()));
    entry.map(|&(_, function)| function).unwrap_or_default()
}

fn find(func_name: In<u8>) -> Result<Function> {
    Ok(lookup(func_name))
}

fn find_for_platform(platform: Handle<Platform>, func_name: In<u8>) -> Result<Function> {
    platform.get("platform")?;
    find(func_name)
}

/// The compiler is part of the library, so there is nothing to unload.
extern "C" fn unload_compiler() -> cl_int {
    CL_SUCCESS
}

/// How the loader finds everything else.
// SAFETY: `cl_khr_icd` asks for this symbol, with this signature.
#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddress(func_name: In<u8>) -> Function {
    lookup(func_name)
}

/// Some loaders look this up directly.
// SAFETY: as above.
#[unsafe(no_mangle)]
extern "C" fn clIcdGetPlatformIDsKHR(
    num_entries: cl_uint,
    platforms: Out<Handle<Platform>>,
    num_platforms: Out<cl_uint>,
) -> cl_int {
    let result = platform::get_platform_ids(num_entries, platforms, num_platforms);
    result.map_or_else(|error| error.code, |()| CL_SUCCESS)
}
