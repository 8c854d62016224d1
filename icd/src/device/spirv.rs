//! What a device accepts of SPIR-V: `cl_khr_spirv_queries`.

use std::ffi::{CStr, c_char};
use std::ops::RangeInclusive;

use rspirv::spirv::Capability::{self, *};

use super::Device;

/// The minor versions of SPIR-V 1 that the compiler reads.
pub const MINOR_VERSIONS: RangeInclusive<u32> = 0..=4;

/// An OpenCL extension or feature, and the SPIR-V capabilities that come with it.
const CAPABILITIES: &[(&str, &[Capability])] = &[
    ("cl_khr_il_program", &[Addresses, Float16Buffer, Int8, Int16, Kernel, Linkage, Vector16]),
    ("__opencl_c_int64", &[Int64]),
    ("__opencl_c_images", &[ImageBasic, Image1D, ImageBuffer, LiteralSampler]),
    ("__opencl_c_images", &[Sampled1D, SampledBuffer]),
    ("__opencl_c_read_write_images", &[ImageReadWrite]),
    ("__opencl_c_generic_address_space", &[GenericPointer]),
    ("__opencl_c_work_group_collective_functions", &[Groups]),
    ("__opencl_c_subgroups", &[SubgroupDispatch]),
    ("cl_khr_fp16", &[Float16]),
    ("cl_khr_fp64", &[Float64]),
    ("cl_khr_int64_base_atomics", &[Int64Atomics]),
    ("cl_khr_expect_assume", &[ExpectAssumeKHR]),
    ("cl_khr_extended_bit_ops", &[BitInstructions]),
    ("cl_khr_integer_dot_product", &[DotProduct, DotProductInput4x8BitPacked]),
    ("__opencl_c_integer_dot_product_input_4x8bit", &[DotProductInput4x8Bit]),
    ("cl_khr_subgroup_non_uniform_vote", &[GroupNonUniform, GroupNonUniformVote]),
    ("cl_khr_subgroup_ballot", &[GroupNonUniformBallot]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[GroupNonUniformArithmetic]),
    ("cl_khr_subgroup_shuffle", &[GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", &[GroupNonUniformShuffleRelative]),
    ("cl_khr_subgroup_clustered_reduce", &[GroupNonUniformClustered]),
    ("cl_khr_subgroup_rotate", &[GroupNonUniformRotateKHR]),
    ("__opencl_c_ext_fp32_global_atomic_add", &[AtomicFloat32AddEXT]),
    ("__opencl_c_ext_fp32_global_atomic_min_max", &[AtomicFloat32MinMaxEXT]),
    ("__opencl_c_ext_fp64_global_atomic_add", &[AtomicFloat64AddEXT]),
    ("__opencl_c_ext_fp64_global_atomic_min_max", &[AtomicFloat64MinMaxEXT]),
];

/// An OpenCL extension or feature, and the SPIR-V extensions that come with it.
const EXTENSIONS: &[(&str, &[&CStr])] = &[
    ("cl_khr_spirv_no_integer_wrap_decoration", &[c"SPV_KHR_no_integer_wrap_decoration"]),
    ("cl_khr_spirv_linkonce_odr", &[c"SPV_KHR_linkonce_odr"]),
    ("cl_khr_expect_assume", &[c"SPV_KHR_expect_assume"]),
    ("cl_khr_extended_bit_ops", &[c"SPV_KHR_bit_instructions"]),
    ("cl_khr_integer_dot_product", &[c"SPV_KHR_integer_dot_product"]),
    ("cl_khr_subgroup_rotate", &[c"SPV_KHR_subgroup_rotate"]),
    ("cl_ext_float_atomics", &[c"SPV_EXT_shader_atomic_float_add"]),
    ("cl_ext_float_atomics", &[c"SPV_EXT_shader_atomic_float_min_max"]),
];

fn offered<T: Copy>(table: &[(&str, &[T])], device: &Device) -> impl Iterator<Item = T> {
    table.iter().filter(|(name, _)| device.has(name)).flat_map(|(_, items)| *items).copied()
}

/// `CL_DEVICE_SPIRV_CAPABILITIES`
pub fn capabilities(device: &Device) -> Vec<u32> {
    offered(CAPABILITIES, device).map(|capability| capability as u32).collect()
}

/// `CL_DEVICE_SPIRV_EXTENSIONS`
pub fn extensions(device: &Device) -> Vec<*const c_char> {
    offered(EXTENSIONS, device).map(CStr::as_ptr).collect()
}
