//! What was measured on particular drivers, and cannot be asked. No other file lets a vendor
//! decide what code is generated.
//!
//! A capability is granted only to a driver on which the tests have run. Any other gets what Vulkan
//! guarantees and what it is measured to do, however likely it is to do better.

use ash::vk::DriverId;
use vkcl_compiler::{Capabilities, Quirks};

use super::{Probe, RuntimeCapabilities};

/// The first release of Mesa on which lavapipe's loops and `Fma` were seen to be right.
const SOUND_LAVAPIPE: u32 = 26;
/// The last release of Mesa on which lavapipe was seen to skip the loads of inactive lanes, and
/// to keep denormals.
const OLD_LAVAPIPE: u32 = 22;

/// What lavapipe gets wrong on Arm processors alone.
const ON_ARM: Quirks = Quirks::SIGNALLING_BOUNDS.union(Quirks::LONG_TO_FLOAT);

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Known {
    pub capabilities: Capabilities,
    pub quirks: Quirks,
    pub runtime: RuntimeCapabilities,
    /// Whether the tests have run on it, so that there is nothing to [measure](super::measure).
    pub is_tested: bool,
}

pub(super) fn look_up(probe: &Probe) -> Known {
    let fused = Capabilities::FUSED_FMA | Capabilities::FUSED_FMA64;
    let accurate = Capabilities::ACCURATE_ROOTS | Capabilities::EXACT_DIVIDE_64;
    let mut known = Known { quirks: Quirks::DIVIDE_RANGE, ..Known::default() };
    known.quirks.set(Quirks::LITTLE_TUNING, !probe.is_cpu());
    let tested =
        [DriverId::NVIDIA_PROPRIETARY, DriverId::MESA_LLVMPIPE, DriverId::GOOGLE_SWIFTSHADER];
    known.is_tested = tested.contains(&probe.driver.driver_id);
    let info = probe.driver.driver_info_as_c_str().unwrap_or_default().to_string_lossy();
    let mesa = mesa_release(&info);
    // The fault is in the optimiser that all of Mesa's drivers share.
    known.quirks.set(Quirks::SIGN_MASK, mesa.is_some_and(|release| release > OLD_LAVAPIPE));
    match probe.driver.driver_id {
        DriverId::MESA_RADV => known.quirks |= Quirks::SLOW_SIGNED_OFFSETS,
        DriverId::NVIDIA_PROPRIETARY => {
            // Its `Sqrt` on doubles is exact too, but half as quick as the library's.
            known.capabilities =
                fused | accurate | Capabilities::ACCURATE_EXP2 | Capabilities::DENORMALS_64;
            known.quirks |= Quirks::BYTE_SWAP | Quirks::SMALL_NEGATION | Quirks::ROUNDING_MODE;
            known.quirks |= Quirks::FOLDS_BOUNDS | Quirks::MIXED_WIDTHS | Quirks::LOOSE_VOLATILE;
            known.quirks |= Quirks::SPLIT_WARPS | Quirks::WIDE_PRODUCT | Quirks::SHORT_BOUNDS;
            known.quirks |= Quirks::LOST_NEGATION | Quirks::LOOSE_HALVES;
            known.quirks |= Quirks::SIGNED_ROTATION | Quirks::OVERFLOW_TEST;
            known.quirks |= Quirks::SLOW_LONG_DIVISION;
            known.runtime = RuntimeCapabilities::LARGE_ALLOCATIONS;
            // It preempts long work, except under the watchdog of Windows.
            known.runtime.set(RuntimeCapabilities::LONG_SUBMISSIONS, !cfg!(windows));
        }
        // Honeykrisp, by its first name.
        DriverId::MESA_AGXV => known.quirks |= Quirks::PACKED_SHORTS,
        DriverId::MOLTENVK => known.quirks |= Quirks::SLOW_STRICTNESS,
        DriverId::MESA_LLVMPIPE => {
            let release = mesa.unwrap_or(OLD_LAVAPIPE + 1);
            let old = Quirks::LOOP_BREAK
                | Quirks::LOOP_CAP
                | Quirks::BAD_UNROLL
                | Quirks::FOLDS_ZERO
                | Quirks::DENORMAL_LOG
                | Quirks::WIDE_FENCE;
            known.quirks.set(old, release < SOUND_LAVAPIPE);
            known.quirks |= Quirks::WIDE_SUB_GROUP_BARRIER | Quirks::COARSE_FILTER;
            // Only some processors show the fault for doubles, but all get the same shaders.
            known.quirks |= Quirks::BAD_ROUND_64;
            known.quirks.set(Quirks::BAD_ROUND_32, !host_rounds());
            known.quirks.set(ON_ARM, cfg!(target_arch = "aarch64"));
            known.quirks.set(Quirks::UNIFORM_LOAD | Quirks::SIGN_MASK, release > OLD_LAVAPIPE);
            known.quirks -= Quirks::DIVIDE_RANGE;
            known.capabilities = accurate | Capabilities::EXACT_SQRT_64;
            known.capabilities.set(Capabilities::DENORMALS_64, release <= OLD_LAVAPIPE);
            known.capabilities.set(fused, release >= SOUND_LAVAPIPE && host_fuses());
        }
        DriverId::GOOGLE_SWIFTSHADER => {
            known.quirks |= Quirks::LOOP_BREAK | Quirks::SMALL_FRAME | Quirks::SIGN_BY_TYPE;
            known.quirks |= Quirks::UNSIGNED_TO_FLOAT | Quirks::MANY_PATHS | Quirks::DENORMAL_LOG;
            known.quirks -= Quirks::DIVIDE_RANGE;
            known.capabilities = Capabilities::ACCURATE_ROOTS;
        }
        _ => {}
    }
    known
}

/// Old releases of lavapipe report version 0.0.1, and the real one only in words.
fn mesa_release(driver_info: &str) -> Option<u32> {
    driver_info.strip_prefix("Mesa ")?.split('.').next()?.parse().ok()
}

fn host_fuses() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("fma");
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(target_arch = "aarch64")
}

/// Whether the processor has an instruction that rounds a vector of floats to whole numbers.
fn host_rounds() -> bool {
    #[cfg(target_arch = "x86_64")]
    return std::arch::is_x86_feature_detected!("sse4.1");
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(target_arch = "aarch64")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lavapipe(info: &std::ffi::CStr) -> Quirks {
        let mut probe = Probe::default();
        probe.core.device_type = ash::vk::PhysicalDeviceType::CPU;
        probe.driver = probe.driver.driver_id(DriverId::MESA_LLVMPIPE).driver_info(info).unwrap();
        look_up(&probe).quirks - Quirks::BAD_ROUND_32 - ON_ARM
    }

    #[test]
    fn nothing_is_assumed_of_a_driver_that_was_not_measured() {
        for id in [DriverId::MESA_RADV, DriverId::INTEL_OPEN_SOURCE_MESA, DriverId::from_raw(999)] {
            let mut probe = Probe::default();
            probe.driver.driver_id = id;
            probe.features.small_types.shader_float16 = ash::vk::TRUE;
            let known = look_up(&probe);
            assert_eq!(known.capabilities, Capabilities::empty());
            assert!(known.quirks.contains(Quirks::DIVIDE_RANGE));
        }
    }

    #[test]
    fn an_untested_lavapipe_gets_the_quirks_of_both_its_neighbours() {
        let old = lavapipe(c"Mesa 22.3.6 (LLVM 15.0.6)");
        let new = lavapipe(c"Mesa 26.2.3 (LLVM 23.1.1)");
        let both = Quirks::WIDE_SUB_GROUP_BARRIER | Quirks::COARSE_FILTER | Quirks::BAD_ROUND_64;
        let loops = Quirks::LOOP_BREAK | Quirks::LOOP_CAP | Quirks::BAD_UNROLL;
        assert_eq!(
            old,
            both | loops | Quirks::DENORMAL_LOG | Quirks::FOLDS_ZERO | Quirks::WIDE_FENCE
        );
        assert_eq!(new, both | Quirks::UNIFORM_LOAD | Quirks::SIGN_MASK);
        assert_eq!(lavapipe(c"Mesa 24.0.5"), old | new);
        assert_eq!(lavapipe(c""), old | new);
    }
}
