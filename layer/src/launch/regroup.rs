//! Runs work-items in other groups than were enqueued, where no result can depend on that.
//!
//! Small groups leave lanes idle, and a device starts only so many groups in a second. And each
//! local size is a shader of its own, which takes a driver seconds if the kernel is large.

use super::NdRange;
use crate::program::Traits;
use crate::{Kernel, RuntimeQuirks};

/// Groups of fewer work-items are packed.
const SMALL: u64 = 64;
/// The most work-items that they are packed into. Every device has groups of this size.
const PACKED: u64 = 128;
/// Packing leaves each compute unit this many sub-groups. With fewer, the device has time to spare,
/// and work-items that take different paths are quicker apart.
const SUB_GROUPS_PER_UNIT: u64 = 32;
/// Below about this many values, the rate at which a device starts groups may bound a kernel.
const BRIEF_VALUES: usize = 256;

/// The width of the shader's work-groups, if it is to be regrouped.
pub(super) fn width(
    kernel: &Kernel,
    traits: &Traits,
    range: &NdRange,
    local: [u32; 3],
) -> Option<u32> {
    let device = kernel.program.gpu.device;
    let (target, groups) = (device.target(), traits.groups);
    // The lanes of a sub-group share one cap on loops, and those past the end would take scratch.
    if groups.is_relied_on
        || target.workarounds().report_cut_loops
        || traits.memory.private_bytes > target.private_bytes.into()
        || (groups.is_seen && !range.global[0].is_multiple_of(local[0].into()))
    {
        return None;
    }
    let lanes = u64::from(target.sub_group_size.max(1));
    // A program that has tried two local sizes will try more, and may be timing them.
    let is_resized = traits.values > BRIEF_VALUES && kernel.first_local_size(local) != local;
    let [global, local] = [range.global, local.map(u64::from)];
    let items: u64 = local.iter().product();
    let is_one_size = (traits.is_large() || is_resized)
        && device.has(RuntimeQuirks::SLOW_PIPELINES)
        && !groups.is_seen
        && global[1..] == [1, 1]
        && items == local[0]
        && (items >= lanes || global[0] <= items);
    if is_one_size {
        return Some(PACKED as u32);
    }
    let units = u64::from(device.properties().compute_units);
    let count = packed_groups(global, local, lanes, units * SUB_GROUPS_PER_UNIT);
    (count > 1).then_some((count * local[0]) as u32)
}

/// How many groups become one. It is a power of two, so that there are few shaders.
fn packed_groups(global: [u64; 3], local: [u64; 3], lanes: u64, sub_groups: u64) -> u64 {
    let items: u64 = local.iter().product();
    let total = global.into_iter().fold(1, u64::saturating_mul);
    if items >= SMALL {
        return 1;
    }
    let room = if total / sub_groups >= lanes.max(items) { PACKED } else { total / sub_groups };
    // A row that does not divide ends with idle work-items, which must stay a small part of it.
    let row = global[0].div_ceil(local[0]);
    let fitting = (1 << row.trailing_zeros()).max(row / 4);
    1 << (room / items).min(fitting).max(1).ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_are_packed_only_as_far_as_the_device_stays_full() {
        let packed = |global, local| packed_groups(global, local, 32, 1000);
        assert_eq!(packed([1 << 20, 1, 1], [1, 1, 1]), 128);
        assert_eq!(packed([1 << 20, 1, 1], [32, 1, 1]), 4);
        assert_eq!(packed([1 << 20, 1, 1], [64, 1, 1]), 1);
        assert_eq!(packed([11 << 16, 1, 1], [11, 1, 1]), 8);
        assert_eq!(packed([5000, 1, 1], [1, 1, 1]), 4);
        assert_eq!(packed([1000, 1, 1], [1, 1, 1]), 1);
        assert_eq!(packed([1024, 1024, 1], [4, 4, 1]), 8);
        assert_eq!(packed([9, 1 << 20, 1], [1, 1, 1]), 2);
    }
}
