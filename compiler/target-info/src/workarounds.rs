//! Turns what a driver gets wrong into what code generation does about it.
//!
//! This is the one place that tests [`Quirks`]. A pass asks for a decision, so it need not know
//! which faults, or which missing capabilities, call for it.

use crate::{Capabilities, Quirks, Target};

/// What code generation does differently for one driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Workarounds {
    /// Unroll short loops, and rewrite idioms, as a GPU's own OpenCL compiler would.
    pub tune_for_gpu: bool,
    /// Blend 8-bit normalized texels in the shader, and not with a sampler.
    pub filter_in_shader: bool,

    /// Leave a loop only from its header.
    pub exit_loops_at_header: bool,
    /// After each loop, report to the runtime if the driver has cut it short.
    pub report_cut_loops: bool,
    /// In a loop, give each few selections a way around them that is never taken.
    pub bypass_selections: bool,
    /// Refuse a kernel whose flags live through millions of branches.
    pub limit_flag_spans: bool,
    /// Tell the driver to unroll no loop.
    pub forbid_unrolling: bool,

    /// Make the address of each conditional load seem to differ between lanes.
    pub vary_load_addresses: bool,
    /// Give a global access an unsigned offset in bytes, from a base 2^31 below its own.
    pub unsigned_offsets: bool,
    /// Keep the number of words that a shader accesses within what its stack frame can hold.
    pub limit_frame: bool,
    /// Drop fences, and make every access volatile in their place.
    pub order_by_volatility: bool,
    /// Put a fence before each volatile access to local memory.
    pub fence_volatile: bool,
    /// Write a sub-group's barrier as a fence.
    pub sub_group_barrier_as_fence: bool,

    /// Hide from the driver that a shift swaps the bytes of a 16-bit value.
    pub hide_byte_swaps: bool,
    /// Hide from the driver that a shift puts two 16-bit values into one word.
    pub hide_packing: bool,
    /// Hide from the driver that an 8- or 16-bit value is a negation.
    pub hide_small_negations: bool,
    /// Hide from the driver that an operand of a minimum or maximum is a negation.
    pub hide_bounded_negations: bool,
    /// Hide from the driver that a 16-bit value is a minimum or maximum.
    pub hide_short_bounds: bool,
    /// Hide from the driver the factors near 2^31 of a word that is extended to 64 bits.
    pub hide_wide_products: bool,
    /// Hide how far a signed 64-bit value is shifted right, if it is also shifted left by the rest.
    pub hide_rotations: bool,
    /// Hide the bound that a product is compared with, and a product that is divided.
    pub hide_overflow_tests: bool,
    /// Divide 64-bit integers without the instruction for it.
    pub divide_longs: bool,
    /// In a kernel with doubles or a 64-bit division, disguise what the driver rewrites wrongly.
    pub hide_from_wide_rules: bool,
    /// Nest no deeper than a kernel with a barrier may.
    pub always_converge: bool,
    /// Give signed minima, maxima and conversions a signed type.
    pub use_signed_types: bool,

    /// Hide constant zeros from the driver, even where it promises to preserve special values.
    pub hide_zeros: bool,
    /// Hide negative zeros, the zero that a minimum is raised to, and bounds that a sign settles.
    pub hide_bounds: bool,
    /// Hide each half that comes from another type, or is a constant bound.
    pub hide_halves: bool,
    /// Hide the constant that clears the sign of a float.
    pub hide_sign_masks: bool,
    /// Test the operands of a minimum or maximum for NaN.
    pub test_bounds_for_nan: bool,
    /// Convert 64-bit integers to 32-bit floats as a device without them does.
    pub convert_longs_in_words: bool,
    /// Scale the operands of a 32-bit division away from the ends of the range.
    pub scale_division: bool,
    /// Convert the halves of an unsigned word to floats apart, and add them.
    pub convert_by_halves: bool,
    /// Test the operand of a logarithm for zero and denormals.
    pub flush_logarithms: bool,
    /// Round 32-bit floats to whole numbers by addition.
    pub round_32_by_addition: bool,
    /// Round 64-bit floats to whole numbers by addition.
    pub round_64_by_addition: bool,
    /// The floating-point execution modes that are not asked for, though the device offers them.
    pub unwanted_modes: Capabilities,
    /// Ask for the execution modes of widths that the shader does not use, too.
    pub modes_for_all_widths: bool,
    /// Write strict sums and products as `Fma`.
    pub strict_as_fma: bool,
}

impl Target {
    /// What its quirks call for.
    pub fn workarounds(&self) -> Workarounds {
        let has = |quirk| self.quirks.contains(quirk);
        Workarounds {
            tune_for_gpu: has(Quirks::LITTLE_TUNING),
            filter_in_shader: has(Quirks::COARSE_FILTER),
            exit_loops_at_header: has(Quirks::LOOP_BREAK),
            report_cut_loops: has(Quirks::LOOP_CAP),
            bypass_selections: has(Quirks::MANY_PATHS),
            limit_flag_spans: has(Quirks::MANY_PATHS),
            forbid_unrolling: has(Quirks::BAD_UNROLL),
            unsigned_offsets: has(Quirks::SLOW_SIGNED_OFFSETS),
            vary_load_addresses: has(Quirks::UNIFORM_LOAD),
            limit_frame: has(Quirks::SMALL_FRAME),
            order_by_volatility: has(Quirks::WIDE_FENCE),
            sub_group_barrier_as_fence: has(Quirks::WIDE_SUB_GROUP_BARRIER),
            hide_byte_swaps: has(Quirks::BYTE_SWAP),
            hide_small_negations: has(Quirks::SMALL_NEGATION),
            hide_bounded_negations: has(Quirks::LOST_NEGATION),
            hide_short_bounds: has(Quirks::SHORT_BOUNDS),
            hide_overflow_tests: has(Quirks::OVERFLOW_TEST),
            hide_rotations: has(Quirks::SIGNED_ROTATION),
            hide_wide_products: has(Quirks::WIDE_PRODUCT),
            hide_packing: has(Quirks::PACKED_SHORTS),
            divide_longs: has(Quirks::SLOW_LONG_DIVISION),
            hide_from_wide_rules: has(Quirks::MIXED_WIDTHS),
            always_converge: has(Quirks::SPLIT_WARPS),
            test_bounds_for_nan: has(Quirks::SIGNALLING_BOUNDS),
            convert_longs_in_words: has(Quirks::LONG_TO_FLOAT),
            fence_volatile: has(Quirks::LOOSE_VOLATILE) && !has(Quirks::WIDE_FENCE),
            use_signed_types: has(Quirks::SIGN_BY_TYPE),
            hide_zeros: has(Quirks::FOLDS_ZERO),
            hide_bounds: has(Quirks::FOLDS_BOUNDS),
            hide_halves: has(Quirks::LOOSE_HALVES),
            hide_sign_masks: has(Quirks::SIGN_MASK),
            scale_division: has(Quirks::DIVIDE_RANGE),
            convert_by_halves: has(Quirks::UNSIGNED_TO_FLOAT),
            flush_logarithms: has(Quirks::DENORMAL_LOG),
            round_32_by_addition: has(Quirks::BAD_ROUND_32),
            round_64_by_addition: has(Quirks::BAD_ROUND_64),
            modes_for_all_widths: has(Quirks::TIED_MODES),
            strict_as_fma: has(Quirks::SLOW_STRICTNESS),
            unwanted_modes: if has(Quirks::ROUNDING_MODE) {
                Capabilities::ROUND_EVEN_32 | Capabilities::ROUND_EVEN_64
            } else {
                Capabilities::empty()
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_quirk_leads_to_a_decision() {
        let decide = |quirks| {
            let target = Target {
                capabilities: Capabilities::all(),
                quirks,
                push_constant_bytes: 128,
                sub_group_size: 32,
                sub_group_control: Default::default(),
                private_bytes: 8192,
                address_bias: 0,
                checks: Default::default(),
            };
            target.workarounds()
        };
        for (name, quirk) in Quirks::all().iter_names() {
            assert_ne!(decide(quirk), decide(Quirks::empty()), "{name}");
        }
    }
}
