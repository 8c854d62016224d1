//! The local size of a launch that gives none.
//!
//! Each local size is a shader of its own, so few different ones are chosen.

use crate::{Device, Kernel};

/// Large enough to keep any device busy, and small enough for any use of registers.
const PREFERRED: u64 = 256;
/// Smaller groups leave a GPU partly idle.
const ADEQUATE: u64 = 64;
/// The width of a group that has rows: neighbours in a row share cache lines.
const ROW: u64 = 32;
/// The most private memory that the work-items of a chosen group have together.
const GROUP_PRIVATE_BYTES: u64 = 32 << 20;

/// What the choice depends on.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    items: u64,
    sides: [u64; 3],
    sub_group: u64,
    compute_units: u64,
}

impl Limits {
    pub fn new(device: &Device, private_bytes: u64) -> Self {
        let properties = device.properties();
        let items = PREFERRED.min(properties.max_work_group_size.into());
        Self {
            items: 1 << items.min(GROUP_PRIVATE_BYTES / private_bytes.max(1)).max(1).ilog2(),
            sides: properties.max_work_item_sizes.map(u64::from),
            sub_group: device.target().sub_group_size.max(1).into(),
            compute_units: properties.compute_units.into(),
        }
    }

    /// Fills a group axis by axis with what `pick` takes of an axis, given the room that is left.
    fn fill(&self, global: [u64; 3], pick: impl Fn(usize, u64) -> u64) -> [u32; 3] {
        let mut local = [1; 3];
        let has_rows = global[1] > 1 || global[2] > 1;
        for (turn, axis) in [0, 1, 2, 0].into_iter().enumerate() {
            let others = local.iter().product::<u64>() / local[axis];
            let cap = if turn == 0 && has_rows { ROW } else { u64::MAX };
            local[axis] = pick(axis, (self.items / others).min(self.sides[axis]).min(cap)).max(1);
        }
        local.map(|size| size as u32)
    }

    /// A size that divides the global size.
    pub fn dividing(&self, global: [u64; 3]) -> [u32; 3] {
        self.fill(global, |axis, room| {
            let divisors = || (1..=room).rev().filter(|&size| global[axis].is_multiple_of(size));
            let full = divisors().find(|size| size % self.sub_group == 0 && size * 4 >= room);
            full.or_else(|| divisors().next()).unwrap_or(1)
        })
    }

    /// A size for a kernel that cannot tell. It is a power of two, and may not divide the global
    /// size along one axis.
    pub fn unseen(mut self, global: [u64; 3]) -> [u32; 3] {
        let total = global.into_iter().fold(1, u64::saturating_mul);
        if total < self.items * self.compute_units {
            self.items = self.items.min(1 << self.sub_group.ilog2());
        }
        let exact = |axis: usize, room: u64| 1 << global[axis].trailing_zeros().min(room.ilog2());
        let local = self.fill(global, exact);
        let is_wide = u64::from(local[0]) >= self.sub_group.min(ROW / 2).min(self.items);
        if is_wide && u64::from(local.iter().product::<u32>()) >= ADEQUATE.min(self.items) {
            return local;
        } else if total <= ADEQUATE {
            return [1; 3];
        }
        let longest = (0..3).max_by_key(|&axis| global[axis]).unwrap_or(0);
        let ragged = if global[0] >= ROW { 0 } else { longest };
        self.fill(global, |axis, room| match axis == ragged {
            true => 1 << global[axis].min(room).ilog2(),
            false => exact(axis, room),
        })
    }
}

impl Kernel {
    /// The local size that a launch without one would see.
    pub fn suggest_local_size(&self, global: [u64; 3]) -> [u32; 3] {
        let limits = || Limits::new(self.program.gpu.device, self.private_bytes().unwrap_or(0));
        self.info().required_size.unwrap_or_else(|| limits().dividing(global))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GPU: Limits =
        Limits { items: 256, sides: [1024, 1024, 64], sub_group: 32, compute_units: 100 };

    #[test]
    fn a_dividing_size_prefers_full_sub_groups() {
        assert_eq!(GPU.dividing([1 << 20, 1, 1]), [256, 1, 1]);
        assert_eq!(GPU.dividing([1_000_000, 1, 1]), [160, 1, 1]);
        assert_eq!(GPU.dividing([1920, 1080, 1]), [32, 8, 1]);
        assert_eq!(GPU.dividing([3, 5, 1000]), [3, 5, 10]);
        assert_eq!(GPU.dividing([65_537, 1, 1]), [1, 1, 1]);
    }

    #[test]
    fn a_kernel_that_cannot_tell_gets_wide_groups_for_any_size() {
        assert_eq!(GPU.unseen([65_537, 1, 1]), [256, 1, 1]);
        assert_eq!(GPU.unseen([1_000_000, 1, 1]), [64, 1, 1]);
        assert_eq!(GPU.unseen([1001, 1000, 1]), [32, 8, 1]);
        assert_eq!(GPU.unseen([3, 100_001, 1]), [1, 256, 1]);
        assert_eq!(GPU.unseen([1000, 1, 1]), [32, 1, 1]);
        assert_eq!(GPU.unseen([7, 1, 1]), [1, 1, 1]);
    }
}
