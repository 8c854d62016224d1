//! The record of what a device can do and gets wrong, and the settings that overrule it.

use std::sync::Once;

use ash::vk::{self, ShaderFloatControlsIndependence as Independence};
use bitflags::Flags;
use vkcl_compiler::{Capabilities, Checks, Quirks, SubGroupControl, Target};
use vkcl_settings::complain;

use super::measure::Measured;
use super::{Probe, drivers};

/// What Vulkan promises of every device.
const MIN_PUSH_CONSTANTS: u32 = 128;
const MIN_GROUP_COUNT: u32 = 65_535;

bitflags::bitflags! {
    /// Optional abilities that only the runtime uses.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RuntimeCapabilities: u32 {
        /// The host reads and writes the device's memory at full speed.
        const UNIFIED_MEMORY = 1 << 0;
        /// Mapped memory of a type that says that it is coherent needs no flushing.
        const COHERENT_MEMORY = 1 << 1;
        /// `VK_EXT_external_memory_host`, on unified memory.
        const HOST_IMPORT = 1 << 2;
        /// `VK_KHR_push_descriptor`
        const PUSH_DESCRIPTORS = 1 << 3;
        /// Timestamp queries.
        const TIMESTAMPS = 1 << 4;
        /// A queue family that does not draw.
        const COMPUTE_QUEUE = 1 << 5;
        /// Allocations work beyond `maxMemoryAllocationSize`.
        const LARGE_ALLOCATIONS = 1 << 6;
        /// More than 128 bytes of push constants.
        const LARGE_PUSH_CONSTANTS = 1 << 7;
        /// More than 65,535 work-groups in a dimension of one dispatch.
        const LARGE_DISPATCHES = 1 << 8;
        /// Linear images are as quick as any, and lie in coherent unified memory.
        const LINEAR_IMAGES = 1 << 9;
        /// `VK_AMD_buffer_marker`
        const BUFFER_MARKERS = 1 << 10;
        /// No watchdog limits the time that a submission takes.
        const LONG_SUBMISSIONS = 1 << 11;
        /// `VK_EXT_map_memory_placed`, on a device whose addresses are not the host's already.
        const PLACED_MAPS = 1 << 12;
        /// A queue family that only copies, on a device with memory of its own.
        const COPY_QUEUES = 1 << 13;
        /// A linear image may lie in a buffer's memory.
        const ALIASED_IMAGES = 1 << 14;
        /// Memory can be imported from an opaque descriptor.
        const OPAQUE_MEMORY = 1 << 15;
        /// Memory can be exported as one.
        const MEMORY_EXPORT = 1 << 16;
        /// Memory can be imported from a dma-buf.
        const DMA_BUF = 1 << 17;
        /// Semaphores can be imported from opaque descriptors, and exported as them.
        const OPAQUE_SEMAPHORES = 1 << 18;
        /// A pending signal can be exported as a sync file.
        const SYNC_FILES = 1 << 19;
        /// Images in opaque memory have linear tiling, which is as quick as any.
        const LINEAR_IMPORTS = 1 << 20;
    }

    /// Slow paths of a driver that the runtime avoids. Every detour is correct on any driver.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RuntimeQuirks: u32 {
        /// A thread that blocks on a semaphore wakes late, so waits spin first.
        const SLOW_WAKE = 1 << 0;
        /// A semaphore is signalled later than a write arrives, so each batch ends with a write.
        const SLOW_SEMAPHORES = 1 << 1;
        /// Each region of a copy takes microseconds, so a shader copies rectangles.
        const SLOW_REGIONS = 1 << 2;
        /// Transfer commands may not reach the memory's bandwidth, so a shader does large ones.
        const SLOW_COPIES = 1 << 3;
        /// Creating a pipeline takes milliseconds, so other threads do it.
        const SLOW_PIPELINES = 1 << 4;
        /// Device addresses are beyond those that a process can have, so pointers are biased.
        const HIGH_ADDRESSES = 1 << 5;
        /// After an import that it refuses, it takes that memory for full. So some is freed then.
        const FRAGILE_IMPORTS = 1 << 6;
    }
}

/// A device, as the runtime sees it.
#[derive(Clone, Debug)]
pub struct Runtime {
    /// What it can do.
    pub capabilities: RuntimeCapabilities,
    /// What it does slowly.
    pub quirks: RuntimeQuirks,
    pub(crate) queue_family: usize,
    pub(crate) copy_family: Option<usize>,
    pub(crate) max_groups: [u32; 3],
    /// The size that a pipeline with sub-groups must ask for, where the driver would otherwise choose.
    pub(crate) required_sub_group_size: Option<u32>,
}

/// `measure` finds what an unknown driver can do beyond the target that it is given.
pub(super) fn record(
    probe: &Probe,
    measure: impl FnOnce(&Target) -> Measured,
) -> (Target, Runtime) {
    let settings = vkcl_settings::get();
    static CHECKED: Once = Once::new();
    CHECKED.call_once(|| {
        check::<Capabilities, RuntimeCapabilities>("VKCL_DISABLE", &settings.disable);
        check::<Quirks, RuntimeQuirks>("VKCL_QUIRKS", &settings.quirks);
    });
    let known = drivers::look_up(probe);
    let mut runtime = runtime(probe, &known);
    let disabled = edited(Capabilities::empty(), &settings.disable);
    let capabilities = |known| {
        let has_instruction = !disabled.contains(Capabilities::FMA_INSTRUCTION);
        let arithmetic = if has_instruction { fusion(probe, known) } else { known };
        consistent((shader_capabilities(probe) | float_controls(probe) | arithmetic) - disabled)
    };
    let large_push = runtime.capabilities.contains(RuntimeCapabilities::LARGE_PUSH_CONSTANTS);
    let push_limit = if large_push { 256 } else { MIN_PUSH_CONSTANTS };
    let mut target = Target {
        capabilities: capabilities(known.capabilities),
        quirks: edited(
            known.quirks | present([(Quirks::TIED_MODES, has_tied_modes(probe))]),
            &settings.quirks,
        ),
        push_constant_bytes: probe.core.limits.max_push_constants_size.min(push_limit),
        sub_group_size: runtime.required_sub_group_size.unwrap_or(probe.sub_groups.subgroup_size),
        sub_group_control: sub_group_control(probe, &runtime),
        // NVIDIA refuses 16 KiB, and lavapipe's compile time grows with the square of the size.
        private_bytes: if probe.is_cpu() { 1024 } else { 8192 },
        address_bias: 0,
        checks: Checks::from_names(settings.check.names()),
    };
    if !known.is_tested {
        let measured = measure(&target);
        target.capabilities = capabilities(measured.capabilities);
        let is_high = measured.address >> 44 == 0xffff8;
        let found = present([(RuntimeQuirks::HIGH_ADDRESSES, is_high)]);
        runtime.quirks = edited(runtime.quirks | found, &settings.quirks);
    }
    target.address_bias = address_bias(probe, &runtime);
    (target, runtime)
}

/// Moves the upper half of 48-bit addresses to 2^44, clear of null and of the process's heap. Where
/// the quirk is forced on a driver for processors, whose addresses are the host's, it moves those.
fn address_bias(probe: &Probe, runtime: &Runtime) -> u32 {
    match runtime.quirks.contains(RuntimeQuirks::HIGH_ADDRESSES) {
        true if probe.is_cpu() => 0x4000,
        true => 0xffff_8000 - 0x1000,
        false => 0,
    }
}

fn runtime(probe: &Probe, known: &drivers::Known) -> Runtime {
    use RuntimeCapabilities as C;
    let settings = vkcl_settings::get();
    let limits = &probe.core.limits;
    let mut capabilities = known.runtime
        | probe.external
        | present([
            (C::UNIFIED_MEMORY, is_unified(probe)),
            (C::COHERENT_MEMORY, true),
            (C::ALIASED_IMAGES, true),
            (C::PUSH_DESCRIPTORS, probe.push_descriptors.max_push_descriptors != 0),
            (C::TIMESTAMPS, probe.features.query_reset.host_query_reset != 0),
            (C::COPY_QUEUES, probe.copy_family().is_some()),
            (C::COMPUTE_QUEUE, probe.family(true).is_some()),
            (C::LARGE_PUSH_CONSTANTS, limits.max_push_constants_size > MIN_PUSH_CONSTANTS),
            (C::LARGE_DISPATCHES, limits.max_compute_work_group_count[0] > MIN_GROUP_COUNT),
            (C::LINEAR_IMAGES, probe.is_cpu()),
            (C::LONG_SUBMISSIONS, probe.is_cpu()),
            (C::PLACED_MAPS, probe.features.placed_maps.memory_map_placed != 0 && !probe.is_cpu()),
            (C::BUFFER_MARKERS, probe.has_extension(ash::amd::buffer_marker::NAME)),
        ]);
    capabilities -= edited(C::empty(), &settings.disable);
    let queue_family = probe.family(capabilities.contains(C::COMPUTE_QUEUE)).unwrap_or(0);
    capabilities -= present([
        (C::COPY_QUEUES, capabilities.contains(C::UNIFIED_MEMORY)),
        (C::HOST_IMPORT, !capabilities.contains(C::UNIFIED_MEMORY)),
        (C::LINEAR_IMAGES, !capabilities.contains(C::UNIFIED_MEMORY | C::COHERENT_MEMORY)),
        (C::TIMESTAMPS, probe.families[queue_family].timestamp_valid_bits == 0),
    ]);
    let slow = RuntimeQuirks::all() - RuntimeQuirks::HIGH_ADDRESSES;
    let quirks = present([(slow, !probe.is_cpu())]);
    let large = capabilities.contains(C::LARGE_DISPATCHES);
    Runtime {
        capabilities,
        quirks: edited(quirks, &settings.quirks),
        queue_family,
        copy_family: probe.copy_family().filter(|_| capabilities.contains(C::COPY_QUEUES)),
        max_groups: if large { limits.max_compute_work_group_count } else { [MIN_GROUP_COUNT; 3] },
        required_sub_group_size: (sub_group_size_varies(probe) && can_require_size(probe))
            .then(|| preferred_sub_group_size(probe)),
    }
}

/// An integrated GPU's memory is the host's, whatever its types are called. Where none is cached,
/// staging would only add a copy.
fn is_unified(probe: &Probe) -> bool {
    use vk::MemoryPropertyFlags as M;
    match probe.core.device_type {
        vk::PhysicalDeviceType::DISCRETE_GPU => false,
        vk::PhysicalDeviceType::INTEGRATED_GPU => true,
        _ => probe.heap_size(M::DEVICE_LOCAL | M::HOST_VISIBLE | M::HOST_CACHED).is_some(),
    }
}

/// A device that can run 16 work-items together shares one register file among however many it
/// runs, so wider sub-groups spill. They are taken only if the largest work-group needs them.
fn preferred_sub_group_size(probe: &Probe) -> u32 {
    const NARROW: u32 = 16;
    let (sizes, usual) = (&probe.sub_group_sizes, probe.sub_groups.subgroup_size);
    let largest_group = NARROW.saturating_mul(sizes.max_compute_workgroup_subgroups);
    let is_enough = largest_group >= probe.core.limits.max_compute_work_group_invocations;
    if is_enough && (sizes.min_subgroup_size..usual).contains(&NARROW) { NARROW } else { usual }
}

fn sub_group_control(probe: &Probe, runtime: &Runtime) -> SubGroupControl {
    let sizes = &probe.sub_group_sizes;
    runtime.required_sub_group_size.map_or_else(SubGroupControl::default, |_| SubGroupControl {
        min_size: sizes.min_subgroup_size,
        max_size: sizes.max_subgroup_size,
        max_count: sizes.max_compute_workgroup_subgroups,
    })
}

fn sub_group_size_varies(probe: &Probe) -> bool {
    probe.sub_group_sizes.min_subgroup_size != probe.sub_group_sizes.max_subgroup_size
}

fn can_require_size(probe: &Probe) -> bool {
    probe.features.sub_group_sizes.subgroup_size_control != 0
        && probe
            .sub_group_sizes
            .required_subgroup_size_stages
            .contains(vk::ShaderStageFlags::COMPUTE)
}

fn has_sub_groups(probe: &Probe) -> bool {
    use vk::SubgroupFeatureFlags as S;
    let operations = S::BASIC | S::BALLOT | S::SHUFFLE | S::ARITHMETIC | S::CLUSTERED;
    probe.sub_groups.supported_operations.contains(operations)
        && probe.sub_groups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
        && (!sub_group_size_varies(probe) || can_require_size(probe))
}

fn shader_capabilities(probe: &Probe) -> Capabilities {
    use Capabilities as C;
    let super::probe::Features { core, storage8, storage16, small_types, layout, .. } =
        probe.features;
    let super::probe::Features { atomic_int64: long, atomic_float, sub_group_types, .. } =
        probe.features;
    let explicit_layout = layout.workgroup_memory_explicit_layout
        & layout.workgroup_memory_explicit_layout8_bit_access
        & layout.workgroup_memory_explicit_layout16_bit_access;
    let features = [
        (C::INT8, small_types.shader_int8 & storage8.storage_buffer8_bit_access),
        (C::INT16, core.shader_int16 & storage16.storage_buffer16_bit_access),
        (C::INT64, core.shader_int64),
        (C::FLOAT16, small_types.shader_float16),
        (C::FLOAT64, core.shader_float64),
        (C::INT64_ATOMICS, long.shader_buffer_int64_atomics & long.shader_shared_int64_atomics),
        (C::FLOAT_ATOMIC_ADD, atomic_float.shader_buffer_float32_atomic_add),
        (C::WORKGROUP_LAYOUT, explicit_layout),
        (C::READ_WITHOUT_FORMAT, core.shader_storage_image_read_without_format),
        (C::WRITE_WITHOUT_FORMAT, core.shader_storage_image_write_without_format),
        (C::SUB_GROUPS, has_sub_groups(probe).into()),
        (C::SUB_GROUP_CLOCK, probe.features.clock.shader_subgroup_clock),
        (C::DEVICE_CLOCK, probe.features.clock.shader_device_clock),
        (C::SUB_GROUP_TYPES, sub_group_types.shader_subgroup_extended_types),
    ];
    present(features.map(|(capability, has)| (capability, has != 0)))
}

/// What is `known` of a driver, but that the extension has the last word on fusing.
fn fusion(probe: &Probe, known: Capabilities) -> Capabilities {
    use Capabilities as C;
    let fma = probe.features.fma;
    if fma.float32 == 0 {
        return known;
    }
    let promised =
        C::FMA_INSTRUCTION | C::FUSED_FMA | present([(C::FUSED_FMA64, fma.float64 != 0)]);
    known.difference(C::FUSED_FMA64) | promised
}

fn has_tied_modes(probe: &Probe) -> bool {
    let all = &probe.float_controls;
    [all.denorm_behavior_independence, all.rounding_mode_independence] != [Independence::ALL; 2]
}

/// The execution modes that shaders can ask for.
fn float_controls(probe: &Probe) -> Capabilities {
    use Capabilities as C;
    let (all, features) = (&probe.float_controls, &probe.features);
    // A width can have a mode if all that are tied to it can, of those that the device has.
    let exists = [features.small_types.shader_float16, vk::TRUE, features.core.shader_float64];
    let usable = |independence, offered: [vk::Bool32; 3]| {
        [0, 1, 2].map(|width| {
            let tied: &[usize] = match independence {
                Independence::NONE => &[0, 1, 2],
                Independence::TYPE_32_ONLY if width != 1 => &[0, 2],
                _ => &[],
            };
            offered[width] != 0 && tied.iter().all(|&other| offered[other] >= exists[other])
        })
    };
    let [denormals_16, denormals_32, denormals_64] = usable(
        all.denorm_behavior_independence,
        [
            all.shader_denorm_preserve_float16,
            all.shader_denorm_preserve_float32,
            all.shader_denorm_preserve_float64,
        ],
    );
    let [even_16, even_32, even_64] = usable(
        all.rounding_mode_independence,
        [
            all.shader_rounding_mode_rte_float16,
            all.shader_rounding_mode_rte_float32,
            all.shader_rounding_mode_rte_float64,
        ],
    );
    // Denormal floats are slow on some devices, and are kept only for the other widths' sake.
    let is_32_tied = all.denorm_behavior_independence == Independence::NONE;
    present([
        (C::PRESERVE_SPECIALS_16, all.shader_signed_zero_inf_nan_preserve_float16 != 0),
        (C::PRESERVE_SPECIALS_32, all.shader_signed_zero_inf_nan_preserve_float32 != 0),
        (C::PRESERVE_SPECIALS_64, all.shader_signed_zero_inf_nan_preserve_float64 != 0),
        (C::PRESERVE_DENORMALS_16, denormals_16),
        (C::PRESERVE_DENORMALS_32, denormals_32 && is_32_tied),
        (C::PRESERVE_DENORMALS_64 | C::DENORMALS_64, denormals_64),
        (C::ROUND_EVEN_16, even_16),
        (C::ROUND_EVEN_32, even_32),
        (C::ROUND_EVEN_64, even_64),
    ])
}

/// Drops the capabilities that need one that is absent.
fn consistent(capabilities: Capabilities) -> Capabilities {
    use Capabilities as C;
    let needs = [
        (C::FLOAT16, C::INT16),
        (C::INT64_ATOMICS, C::INT64 | C::WORKGROUP_LAYOUT),
        (C::DEVICE_CLOCK, C::SUB_GROUP_CLOCK),
    ];
    capabilities - present(needs.map(|(flag, needed)| (flag, !capabilities.contains(needed))))
}

fn present<F: Flags>(flags: impl IntoIterator<Item = (F, bool)>) -> F {
    flags.into_iter().filter(|(_, on)| *on).fold(F::empty(), |all, (flag, _)| all.union(flag))
}

fn named<F: Flags>(name: &str) -> Option<F> {
    let name = name.to_uppercase();
    if name == "ALL" { Some(F::all()) } else { F::from_name(&name) }
}

/// Adds each named flag, or removes it if its name follows a minus sign.
fn edited<F: Flags>(flags: F, names: &[String]) -> F {
    names.iter().fold(flags, |flags, name| match name.strip_prefix('-') {
        Some(name) => flags.difference(named(name).unwrap_or(F::empty())),
        None => flags.union(named(name).unwrap_or(F::empty())),
    })
}

fn check<A: Flags, B: Flags>(variable: &str, names: &[String]) {
    for name in names.iter().map(|name| name.strip_prefix('-').unwrap_or(name)) {
        if named::<A>(name).is_none() && named::<B>(name).is_none() {
            let known = A::FLAGS.iter().map(|f| f.name()).chain(B::FLAGS.iter().map(|f| f.name()));
            let known = known.collect::<Vec<_>>().join(", ").to_lowercase();
            complain(format_args!("ignoring {name:?} in {variable}: expected all, {known}"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_add_and_remove_flags_in_order() {
        let names = ["all", "-slow_wake", "int8"].map(String::from);
        let expected = RuntimeQuirks::all() - RuntimeQuirks::SLOW_WAKE;
        assert_eq!(edited(RuntimeQuirks::empty(), &names), expected);
    }

    #[test]
    fn a_mode_is_used_if_every_width_that_is_tied_to_it_has_it() {
        use Capabilities as C;
        let denormals = |independence, offered: [u32; 3], doubles| {
            let mut probe = Probe::default();
            probe.features.small_types.shader_float16 = vk::TRUE;
            probe.features.core.shader_float64 = doubles;
            let all = &mut probe.float_controls;
            all.denorm_behavior_independence = independence;
            all.shader_denorm_preserve_float16 = offered[0];
            all.shader_denorm_preserve_float32 = offered[1];
            all.shader_denorm_preserve_float64 = offered[2];
            float_controls(&probe) - C::DENORMALS_64
        };
        let (half, double) = (C::PRESERVE_DENORMALS_16, C::PRESERVE_DENORMALS_64);
        assert_eq!(denormals(Independence::ALL, [1, 1, 0], 1), half);
        assert_eq!(denormals(Independence::TYPE_32_ONLY, [1, 1, 1], 1), half | double);
        assert_eq!(denormals(Independence::TYPE_32_ONLY, [1, 1, 0], 1), C::empty());
        assert_eq!(denormals(Independence::TYPE_32_ONLY, [1, 0, 0], 0), half);
        assert_eq!(denormals(Independence::NONE, [1, 0, 1], 1), C::empty());
        assert_eq!(
            denormals(Independence::NONE, [1; 3], 1),
            half | double | C::PRESERVE_DENORMALS_32
        );
    }

    #[test]
    fn a_capability_goes_with_the_one_that_it_needs() {
        let left = consistent(Capabilities::all() - Capabilities::INT16);
        assert_eq!(left, Capabilities::all() - Capabilities::INT16 - Capabilities::FLOAT16);
    }
}
