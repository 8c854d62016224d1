//! One clock for host and device.
//!
//! A device's timestamps have an unknown origin, and drift. But a command cannot start before it
//! was submitted, nor end after it was seen to be complete. The offset between the clocks is moved
//! just as far as those bounds demand, which needs no extension and keeps every duration exact.

use std::ops::Range;

/// Converts the timestamps of successive commands.
pub(super) struct DeviceClock {
    nanoseconds_per_tick: f64,
    valid_bits: u64,
    /// The end of the last command, in ticks and on the host's clock.
    anchor: Option<(u64, u64)>,
}

impl DeviceClock {
    pub fn new(nanoseconds_per_tick: f32, valid_bits: u32) -> Self {
        let valid_bits = u64::MAX.unbounded_shr(u64::BITS - valid_bits);
        Self { nanoseconds_per_tick: nanoseconds_per_tick.into(), valid_bits, anchor: None }
    }

    fn between(&self, from: u64, to: u64) -> u64 {
        ((to.wrapping_sub(from) & self.valid_bits) as f64 * self.nanoseconds_per_tick) as u64
    }

    /// When a command ran that is known to have run within `bounds`.
    pub fn place(&mut self, [start, end]: [u64; 2], bounds: Range<u64>) -> Range<u64> {
        let (tick, time) = self.anchor.unwrap_or((start, 0));
        let duration = self.between(start, end);
        let estimate = time.saturating_add(self.between(tick, start));
        let started = estimate.min(bounds.end.saturating_sub(duration)).max(bounds.start.max(time));
        let ended = started.saturating_add(duration).min(bounds.end).max(started);
        self.anchor = Some((end, ended));
        started..ended
    }

    /// The same for a command that takes no time.
    pub fn place_instant(&self, bounds: Range<u64>) -> Range<u64> {
        let time = self.anchor.unwrap_or_default().1.max(bounds.start);
        time..time
    }

    /// The same for a command with no timestamps, which is charged all the time since the last.
    pub fn place_untimed(&mut self, bounds: Range<u64>) -> Range<u64> {
        let (tick, time) = self.anchor.unwrap_or_default();
        self.anchor = Some((tick, bounds.end));
        bounds.start.max(time)..bounds.end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_and_gaps_survive_a_wrapping_counter() {
        let mut clock = DeviceClock::new(2.0, 8);
        assert_eq!(clock.place([240, 250], 1000..2000), 1000..1020);
        assert_eq!(clock.place([254, 4], 1000..2000), 1028..1040);
    }

    #[test]
    fn drift_is_held_within_the_bounds() {
        let mut clock = DeviceClock::new(1.0, 64);
        clock.place([0, 10], 100..200);
        assert_eq!(clock.place([20, 30], 500..600), 500..510);
        assert_eq!(clock.place([900, 910], 700..800), 790..800);
    }
}
