//! What a launch lets the compiler assume. Each variant of a kernel is a shader of its own.

bitflags::bitflags! {
    /// Properties of a launch. Leaving one out is always correct, and costs only speed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Facts: u8 {
        /// The global offset is zero.
        const NO_OFFSET = 1 << 0;
        /// The dispatch starts at work-group (0, 0, 0).
        const FIRST_GROUP_ZERO = 1 << 1;
        /// In each dimension, offset plus global size is below 2^31.
        const SMALL_IDS = 1 << 2;
        /// Every pointer argument points into an allocation of at most [`Facts::SMALL_BUFFER_BYTES`].
        const SMALL_BUFFERS = 1 << 3;
        /// Every pointer argument is a multiple of 16.
        const ALIGNED_BUFFERS = 1 << 4;
        /// No two arguments share memory, and the kernel reaches no memory but through them.
        const DISTINCT_BUFFERS = 1 << 5;
        /// The addresses of each argument's allocation all have the same high word.
        const NO_CARRY = 1 << 6;
    }
}

/// The parts of a launch that a shader is specialised on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// The size of this dispatch's work-groups.
    pub local_size: [u32; 3],
    /// The size that was enqueued. It is larger in the last groups of a non-uniform launch.
    pub enqueued_local_size: [u32; 3],
    /// Whether the dispatch's work-groups are not the launch's. Along the first axis each is then
    /// several of those that were enqueued, and the last may reach past the global size.
    pub is_regrouped: bool,
    /// A word per argument: the bytes reserved for a local pointer, a sampler's `CLK_*` bits, an
    /// image's [state](vkcl_ir::ImageField::State), and otherwise zero.
    pub arg_states: Vec<u32>,
    /// What else is known.
    pub facts: Facts,
}

impl Variant {
    /// That of a launch whose work-groups all have one size.
    pub fn uniform(local_size: [u32; 3], arg_states: Vec<u32>, facts: Facts) -> Self {
        Self { local_size, enqueued_local_size: local_size, is_regrouped: false, arg_states, facts }
    }
}

impl Facts {
    /// The margin lets a constant part of an offset be split off, leaving the rest in 32 bits.
    pub const SMALL_BUFFER_BYTES: u64 = (1 << 31) - (1 << 20);
}
