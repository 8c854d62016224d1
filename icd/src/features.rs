//! The extensions and OpenCL C features, and the capabilities that each needs.
//!
//! Device queries, the compiler's macros and the entry points of extensions all go by this table.

use std::sync::LazyLock;

use opencl_sys::{
    CL_NAME_VERSION_MAX_NAME_SIZE, cl_name_version, cl_uint, cl_version, make_version,
};
use vkcl_compiler::{Language, Target};
use vkcl_layer::{Capabilities, Device, RuntimeCapabilities};
use vkcl_settings::{Vendor, Version, complain};
use vkcl_system::descriptor::HAS_SYNC_FILES;

use crate::identity::Identity;
use crate::version;

/// What an update of a launch in a command-buffer may change: all that the extension names.
pub const MUTABLE_FIELDS: opencl_sys::cl_mutable_dispatch_fields_khr =
    (opencl_sys::CL_MUTABLE_DISPATCH_EXEC_INFO_KHR << 1) - 1;

/// An extension, or an OpenCL C feature.
#[derive(Clone, Copy)]
pub struct Offer {
    pub name: &'static str,
    version: cl_version,
    needs: Capabilities,
    runs_on: RuntimeCapabilities,
    /// Whether the operating system has what it takes.
    is_possible: bool,
}

const fn extension(name: &'static str) -> Offer {
    Offer {
        name,
        version: make_version(1, 0, 0),
        needs: Capabilities::empty(),
        runs_on: RuntimeCapabilities::empty(),
        is_possible: true,
    }
}

const fn feature(name: &'static str) -> Offer {
    extension(name).version(3, 0, 0)
}

/// Extensions of the platform. The loader asks for them in every process that uses OpenCL, so they
/// are known without opening Vulkan.
const PLATFORM: &[Offer] = &[
    extension("cl_khr_icd"),
    extension("cl_khr_extended_versioning"),
    extension("cl_khr_create_command_queue"),
    extension("cl_khr_priority_hints"),
    extension("cl_khr_throttle_hints"),
    extension("cl_khr_device_uuid"),
    extension("cl_khr_suggested_local_work_size"),
    extension("cl_khr_byte_addressable_store"),
    extension("cl_khr_global_int32_base_atomics"),
    extension("cl_khr_global_int32_extended_atomics"),
    extension("cl_khr_local_int32_base_atomics"),
    extension("cl_khr_local_int32_extended_atomics"),
    extension("cl_khr_3d_image_writes"),
    extension("cl_khr_depth_images"),
    extension("cl_khr_image2d_from_buffer"),
    extension("cl_khr_srgb_image_writes"),
    extension("cl_ext_image_from_buffer"),
    extension("cl_ext_image_requirements_info").version(0, 5, 0),
    extension("cl_khr_il_program"),
    extension("cl_khr_spirv_no_integer_wrap_decoration"),
    extension("cl_khr_spirv_queries"),
    extension("cl_khr_spirv_linkonce_odr"),
    extension("cl_khr_expect_assume"),
    extension("cl_khr_command_buffer").version(0, 9, 8),
    extension("cl_khr_command_buffer_mutable_dispatch").version(0, 9, 5),
    extension("cl_khr_extended_bit_ops"),
    extension("cl_khr_integer_dot_product").version(2, 0, 0),
    extension("cl_khr_mipmap_image"),
    extension("cl_khr_mipmap_image_writes"),
    extension("cl_khr_semaphore"),
    extension("cl_khr_external_semaphore").version(1, 0, 1).given(HAS_SYNC_FILES),
    extension("cl_khr_external_semaphore_sync_fd").given(HAS_SYNC_FILES),
    extension("cl_khr_gl_sharing").given(vkcl_layer::opengl::IS_AVAILABLE),
    extension("cl_khr_gl_event").given(vkcl_layer::opengl::IS_AVAILABLE),
];

const SUB_GROUPS: Capabilities = Capabilities::FULL_SUB_GROUPS;
const OPAQUE_MEMORY: RuntimeCapabilities = RuntimeCapabilities::OPAQUE_MEMORY;
const DMA_BUF: RuntimeCapabilities = RuntimeCapabilities::DMA_BUF;

/// Extensions that depend on the device.
const EXTENSIONS: &[Offer] = &[
    extension("cl_khr_fp64").needs(Capabilities::FLOAT64),
    extension("cl_khr_fp16").needs(Capabilities::FLOAT16),
    extension("cl_khr_int64_base_atomics").needs(Capabilities::INT64_ATOMICS),
    extension("cl_khr_int64_extended_atomics").needs(Capabilities::INT64_ATOMICS),
    extension("cl_khr_kernel_clock").needs(Capabilities::SUB_GROUP_CLOCK),
    extension("cl_ext_float_atomics"),
    extension("cl_intel_unified_shared_memory").version(1, 2, 0),
    extension("cl_ext_buffer_device_address").version(1, 0, 2),
    extension("cl_khr_subgroup_extended_types").needs(SUB_GROUPS),
    extension("cl_khr_subgroup_non_uniform_vote").needs(SUB_GROUPS),
    extension("cl_khr_subgroup_ballot").needs(SUB_GROUPS),
    extension("cl_khr_subgroup_non_uniform_arithmetic").needs(SUB_GROUPS),
    extension("cl_khr_subgroup_shuffle").needs(SUB_GROUPS),
    extension("cl_khr_subgroup_shuffle_relative").needs(SUB_GROUPS),
    extension("cl_khr_subgroup_clustered_reduce").needs(SUB_GROUPS),
    extension("cl_khr_subgroup_rotate").needs(SUB_GROUPS),
    extension("cl_khr_work_group_uniform_arithmetic"),
    extension("cl_intel_required_subgroup_size").needs(SUB_GROUPS),
    extension("cl_intel_subgroups").needs(SUB_GROUPS),
    extension("cl_intel_subgroups_char").needs(SUB_GROUPS),
    extension("cl_intel_subgroups_short").version(1, 1, 0).needs(SUB_GROUPS),
    extension("cl_intel_subgroups_long").needs(SUB_GROUPS),
    extension("cl_intel_subgroup_local_block_io").needs(SUB_GROUPS),
    extension("cl_intel_spirv_subgroups").needs(SUB_GROUPS),
    extension("cl_khr_external_semaphore_opaque_fd").on(RuntimeCapabilities::OPAQUE_SEMAPHORES),
    extension("cl_khr_external_memory").version(1, 0, 1).on(OPAQUE_MEMORY.union(DMA_BUF)),
    extension("cl_khr_external_memory_opaque_fd").on(OPAQUE_MEMORY),
    extension("cl_khr_external_memory_dma_buf").on(DMA_BUF),
    extension("cl_arm_import_memory").on(RuntimeCapabilities::HOST_IMPORT.union(DMA_BUF)),
    extension("cl_arm_import_memory_host").on(RuntimeCapabilities::HOST_IMPORT),
    extension("cl_arm_import_memory_dma_buf").on(DMA_BUF),
];

/// The types of handle from which memory can be imported, and the extension of each.
pub const MEMORY_HANDLES: &[(cl_uint, &str)] = &[
    (opencl_sys::CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR, "cl_khr_external_memory_opaque_fd"),
    (opencl_sys::CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, "cl_khr_external_memory_dma_buf"),
];

/// The same for semaphores, which can be exported too.
pub const SEMAPHORE_HANDLES: &[(cl_uint, &str)] = &[
    (opencl_sys::CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, "cl_khr_external_semaphore_opaque_fd"),
    (opencl_sys::CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, "cl_khr_external_semaphore_sync_fd"),
];

/// Those of a device whose driver tells its place on the bus.
const PCI: &[Offer] = &[extension("cl_khr_pci_bus_info")];

// Those that go with a vendor's name.
const NVIDIA: &[Offer] = &[
    extension("cl_nv_compiler_options"),
    extension("cl_nv_device_attribute_query"),
    extension("cl_nv_pragma_unroll"),
];
const AMD: &[Offer] = &[
    extension("cl_amd_device_attribute_query"),
    extension("cl_amd_media_ops"),
    extension("cl_amd_media_ops2"),
];
const INTEL: &[Offer] = &[extension("cl_intel_device_attribute_query")];

const FEATURES: &[Offer] = &[
    feature("__opencl_c_int64"),
    feature("__opencl_c_fp64").needs(Capabilities::FLOAT64),
    feature("__opencl_c_images"),
    feature("__opencl_c_3d_image_writes"),
    feature("__opencl_c_read_write_images"),
    feature("__opencl_c_generic_address_space"),
    feature("__opencl_c_program_scope_global_variables"),
    feature("__opencl_c_work_group_collective_functions"),
    feature("__opencl_c_atomic_order_acq_rel"),
    feature("__opencl_c_atomic_order_seq_cst"),
    feature("__opencl_c_atomic_scope_device"),
    feature("__opencl_c_subgroups").needs(SUB_GROUPS),
    feature("__opencl_c_kernel_clock_scope_sub_group").needs(Capabilities::SUB_GROUP_CLOCK),
    feature("__opencl_c_kernel_clock_scope_work_group").needs(Capabilities::DEVICE_CLOCK),
    feature("__opencl_c_kernel_clock_scope_device").needs(Capabilities::DEVICE_CLOCK),
    feature("__opencl_c_integer_dot_product_input_4x8bit"),
    feature("__opencl_c_integer_dot_product_input_4x8bit_packed"),
    feature("__opencl_c_ext_fp32_global_atomic_add"),
    feature("__opencl_c_ext_fp32_local_atomic_add"),
    feature("__opencl_c_ext_fp32_global_atomic_min_max"),
    feature("__opencl_c_ext_fp32_local_atomic_min_max"),
    feature("__opencl_c_ext_fp64_global_atomic_add").needs(DOUBLE_ATOMICS),
    feature("__opencl_c_ext_fp64_local_atomic_add").needs(DOUBLE_ATOMICS),
    feature("__opencl_c_ext_fp64_global_atomic_min_max").needs(DOUBLE_ATOMICS),
    feature("__opencl_c_ext_fp64_local_atomic_min_max").needs(DOUBLE_ATOMICS),
];

const DOUBLE_ATOMICS: Capabilities = Capabilities::FLOAT64.union(Capabilities::INT64_ATOMICS);

/// Extensions, and how the names start of the features and extensions that cannot be offered without them.
const DEPENDENTS: &[(&str, &str)] = &[
    ("cl_khr_fp64", "__opencl_c_fp64"),
    ("cl_khr_fp64", "__opencl_c_ext_fp64_"),
    ("cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"),
    ("cl_khr_integer_dot_product", "__opencl_c_integer_dot_product_"),
    ("cl_khr_kernel_clock", "__opencl_c_kernel_clock_"),
    ("cl_ext_float_atomics", "__opencl_c_ext_fp"),
    ("cl_khr_mipmap_image", "cl_khr_mipmap_image_"),
    ("cl_khr_gl_sharing", "cl_khr_gl_"),
    ("cl_khr_semaphore", "cl_khr_external_semaphore"),
    ("cl_khr_external_semaphore", "cl_khr_external_semaphore_"),
    ("cl_khr_external_memory", "cl_khr_external_memory_"),
    ("cl_arm_import_memory", "cl_arm_import_memory_"),
];

/// The extensions that `VKCL_HIDE_EXTENSIONS` names.
static HIDDEN: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let can_hide = |name: &&str| {
        let mut all = [PLATFORM, EXTENSIONS, PCI, NVIDIA, AMD, INTEL].into_iter().flatten();
        let reason = match *name {
            "cl_khr_icd" => "the loader needs it",
            _ if all.any(|offer| offer.name == *name) => return true,
            _ => "it is not an extension of vkcl",
        };
        complain(format_args!("ignoring {name:?} in VKCL_HIDE_EXTENSIONS: {reason}"));
        false
    };
    vkcl_settings::get().hide_extensions.iter().map(String::as_str).filter(can_hide).collect()
});

/// The versions of OpenCL C before 3.0 that every device has.
const OLD_C_VERSIONS: [u32; 3] = [100, 110, 120];

impl Offer {
    const fn version(self, major: u32, minor: u32, patch: u32) -> Self {
        Self { version: make_version(major, minor, patch), ..self }
    }

    const fn needs(self, needs: Capabilities) -> Self {
        Self { needs, ..self }
    }

    /// It needs one of these.
    const fn on(self, runs_on: RuntimeCapabilities) -> Self {
        Self { runs_on, ..self }
    }

    const fn given(self, is_possible: bool) -> Self {
        Self { is_possible, ..self }
    }

    fn select(
        tables: &[&[Self]],
        capabilities: Capabilities,
        device: Option<&Device>,
    ) -> Vec<Self> {
        let runtime = device.map(|it| it.runtime().capabilities).unwrap_or_default();
        let mut offers = tables.concat();
        offers.retain(|offer| {
            let runs = offer.runs_on.is_empty() || offer.runs_on.intersects(runtime);
            offer.is_possible && runs && capabilities.contains(offer.needs) && !offer.is_hidden()
        });
        offers
    }

    fn is_hidden(&self) -> bool {
        let parents = DEPENDENTS.iter().filter(|(_, start)| self.name.starts_with(start));
        parents.map(|(parent, _)| parent).chain([&self.name]).any(|name| HIDDEN.contains(name))
    }

    /// The extensions that every device has.
    pub fn of_platform() -> Vec<Self> {
        Self::select(&[PLATFORM], Capabilities::empty(), None)
    }
}

/// What one device offers.
pub struct Features {
    pub identity: Identity,
    pub version: Version,
    pub extensions: Vec<Offer>,
    pub c_features: Vec<Offer>,
    /// The same, for the compiler.
    pub language: Language,
}

impl Features {
    pub fn new(target: &Target, device: Option<&Device>) -> Self {
        let (capabilities, hardware) =
            (target.capabilities, device.map(|it| &it.properties().hardware));
        let identity = Identity::of_device(hardware.map_or(0, |it| it.vendor_id), target);
        let (of_vendor, vendor) = match identity.dialect {
            Vendor::Nvidia => (NVIDIA, Some(vkcl_compiler::Vendor::Nvidia)),
            Vendor::Amd => (AMD, Some(vkcl_compiler::Vendor::Amd)),
            Vendor::Intel => (INTEL, None),
            Vendor::Vkcl => (&[][..], None),
        };
        let pci = if hardware.is_some_and(|it| it.pci.is_some()) { PCI } else { &[] };
        let extensions =
            Offer::select(&[PLATFORM, EXTENSIONS, pci, of_vendor], capabilities, device);
        let c_features = Offer::select(&[FEATURES], capabilities, device);
        // Every device has the rest of what OpenCL 3.1 requires.
        let version =
            if capabilities.contains(SUB_GROUPS) { version::of_platform() } else { Version::V3_0 };
        let newer = [Version::V3_0, Version::V3_1].into_iter().filter(|&other| other <= version);
        let language = Language {
            device_version: version as u32,
            c_versions: OLD_C_VERSIONS.into_iter().chain(newer.map(|v| v as u32)).collect(),
            vendor,
            is_checked: !target.checks.is_empty(),
            extensions: names(&extensions),
            features: names(&c_features),
        };
        Self { identity, version, extensions, c_features, language }
    }

    /// `CL_DEVICE_OPENCL_C_ALL_VERSIONS`
    pub fn c_versions(&self) -> Vec<cl_name_version> {
        let versions = self.language.c_versions.iter();
        versions.map(|&version| name_version("OpenCL C", version::numeric(version))).collect()
    }

    /// The types of handle in a table that it offers.
    pub fn handle_types(&self, table: &[(cl_uint, &str)]) -> Vec<cl_uint> {
        table.iter().filter(|(_, extension)| self.has(extension)).map(|&(kind, _)| kind).collect()
    }

    /// Whether an extension or feature is offered.
    pub fn has(&self, name: &str) -> bool {
        self.extensions.iter().chain(&self.c_features).any(|offer| offer.name == name)
    }
}

pub fn names(offers: &[Offer]) -> Vec<String> {
    offers.iter().map(|offer| offer.name.to_owned()).collect()
}

pub fn versioned(offers: &[Offer]) -> Vec<cl_name_version> {
    offers.iter().map(|offer| name_version(offer.name, offer.version)).collect()
}

pub fn name_version(text: &str, version: cl_version) -> cl_name_version {
    let mut name = [0; CL_NAME_VERSION_MAX_NAME_SIZE];
    name[..text.len()].copy_from_slice(text.as_bytes());
    cl_name_version { version, name }
}
