//! What a device can do, as far as code generation cares.

mod workarounds;

use vkcl_ir::{Feature, Scalar, Type};
pub use workarounds::Workarounds;

bitflags::bitflags! {
    /// Optional abilities of a device. Every one may be absent.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Capabilities: u64 {
        /// `shaderInt8` and `storageBuffer8BitAccess`
        const INT8 = 1 << 0;
        /// `shaderInt16` and `storageBuffer16BitAccess`
        const INT16 = 1 << 1;
        /// `shaderInt64`
        const INT64 = 1 << 2;
        /// `shaderFloat16`. It needs `INT16`.
        const FLOAT16 = 1 << 3;
        /// `shaderFloat64`
        const FLOAT64 = 1 << 4;
        /// `shaderBufferInt64Atomics` and `shaderSharedInt64Atomics`. It needs `INT64`, and
        /// `WORKGROUP_LAYOUT` for local memory that is also used in smaller pieces.
        const INT64_ATOMICS = 1 << 5;
        /// `shaderBufferFloat32AtomicAdd`
        const FLOAT_ATOMIC_ADD = 1 << 6;
        /// `VK_KHR_workgroup_memory_explicit_layout`, with its 8- and 16-bit access.
        const WORKGROUP_LAYOUT = 1 << 7;
        /// `Fma` on 32-bit floats rounds once.
        const FUSED_FMA = 1 << 8;
        /// `Fma` on 64-bit floats rounds once.
        const FUSED_FMA64 = 1 << 9;
        /// `Exp2` is within 2 ulp wherever its result is normal.
        const ACCURATE_EXP2 = 1 << 10;
        /// `shaderStorageImageReadWithoutFormat`
        const READ_WITHOUT_FORMAT = 1 << 11;
        /// `shaderStorageImageWriteWithoutFormat`
        const WRITE_WITHOUT_FORMAT = 1 << 12;
        /// Basic, ballot, shuffle, arithmetic and clustered sub-group operations, on a known size.
        const SUB_GROUPS = 1 << 13;
        /// `shaderSubgroupExtendedTypes`
        const SUB_GROUP_TYPES = 1 << 14;
        /// `shaderSignedZeroInfNanPreserveFloat16`
        const PRESERVE_SPECIALS_16 = 1 << 15;
        /// `shaderSignedZeroInfNanPreserveFloat32`
        const PRESERVE_SPECIALS_32 = 1 << 16;
        /// `shaderSignedZeroInfNanPreserveFloat64`
        const PRESERVE_SPECIALS_64 = 1 << 17;
        /// `shaderDenormPreserveFloat16`
        const PRESERVE_DENORMALS_16 = 1 << 18;
        /// `shaderDenormPreserveFloat64`
        const PRESERVE_DENORMALS_64 = 1 << 19;
        /// `shaderRoundingModeRTEFloat16`
        const ROUND_EVEN_16 = 1 << 20;
        /// `shaderRoundingModeRTEFloat32`
        const ROUND_EVEN_32 = 1 << 21;
        /// `shaderRoundingModeRTEFloat64`
        const ROUND_EVEN_64 = 1 << 22;
        /// Arithmetic on 64-bit floats keeps denormals, whether or not the driver promises to.
        const DENORMALS_64 = 1 << 23;
        /// On 64-bit floats `Sqrt` is correctly rounded, and `InverseSqrt` is within 2 ulp.
        const EXACT_SQRT_64 = 1 << 24;
        /// On 64-bit floats `FDiv` is correctly rounded.
        const EXACT_DIVIDE_64 = 1 << 26;
        /// On 32-bit floats `Sqrt` is within 3 ulp, and it and `InverseSqrt` give IEEE 754's
        /// results for zeros, infinities and negative numbers.
        const ACCURATE_ROOTS = 1 << 27;
        /// `VK_KHR_shader_fma`, for each width that is fused.
        const FMA_INSTRUCTION = 1 << 28;
        /// `shaderDenormPreserveFloat32`, where other widths keep denormals only along with it.
        const PRESERVE_DENORMALS_32 = 1 << 29;
        /// `shaderSubgroupClock`
        const SUB_GROUP_CLOCK = 1 << 40;
        /// `shaderDeviceClock`. It needs `SUB_GROUP_CLOCK`.
        const DEVICE_CLOCK = 1 << 41;
    }

    /// Faults of a driver that generated code works around. Each workaround is correct on any
    /// driver, but those for `WIDE_` quirks need one that runs sub-groups as a processor's vectors.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Quirks: u64 {
        /// Lanes that leave a loop early lose their values, unless it is left from its header.
        const LOOP_BREAK = 1 << 0;
        /// A load whose address is the same in all lanes runs even when no lane is active.
        const UNIFORM_LOAD = 1 << 1;
        /// Loops end silently once an invocation has made 65,535 passes in all.
        const LOOP_CAP = 1 << 2;
        /// `x * 0` and `x + 0` are folded although the shader forbids it.
        const FOLDS_ZERO = 1 << 3;
        /// Division of 32-bit floats fails when the divisor is near either end of the range.
        const DIVIDE_RANGE = 1 << 4;
        /// Short loops are not unrolled, and some idioms are missed, though the device would gain.
        const LITTLE_TUNING = 1 << 5;
        /// Swapping the bytes of a 16-bit value gives an arbitrary result.
        const BYTE_SWAP = 1 << 6;
        /// Negating the least 8- or 16-bit integer gives a positive number.
        const SMALL_NEGATION = 1 << 7;
        /// Rounding is to even anyway. Asking for it slows arithmetic, and keeps some 32-bit
        /// denormals while others are flushed.
        const ROUNDING_MODE = 1 << 8;
        /// A fence, or an atomic operation that orders memory, waits for the whole work-group.
        const WIDE_FENCE = 1 << 9;
        /// A sub-group's barrier waits for the whole work-group.
        const WIDE_SUB_GROUP_BARRIER = 1 << 10;
        /// Samplers blend 8-bit normalized texels in 8-bit arithmetic, and can be a level out.
        const COARSE_FILTER = 1 << 11;
        /// The driver's compiler ends the process if a shader's stack frame passes 512 KiB.
        const SMALL_FRAME = 1 << 12;
        /// Compiling a loop takes time and memory for each path through it.
        const MANY_PATHS = 1 << 22;
        /// Minima, maxima and conversions of constants are signed only if their type is.
        const SIGN_BY_TYPE = 1 << 13;
        /// A loop that the driver unrolls may give a wrong result.
        const BAD_UNROLL = 1 << 14;
        /// Rounding 32-bit floats to whole numbers loses the sign of zero, and misplaces ties.
        const BAD_ROUND_32 = 1 << 15;
        /// `RoundEven` misplaces 64-bit floats near a tie, and `Trunc` may not round large ones.
        const BAD_ROUND_64 = 1 << 16;
        /// Widths cannot have execution modes of their own, so each needs those of the others.
        const TIED_MODES = 1 << 24;
        /// A sum or product that may not be rewritten becomes a call that is never optimised.
        const SLOW_STRICTNESS = 1 << 25;
        /// An access can add an unsigned 32-bit offset for nothing, but not a signed one.
        const SLOW_SIGNED_OFFSETS = 1 << 26;
        /// An unsigned integer from 2^31 up is rounded twice as it becomes a 32-bit float.
        const UNSIGNED_TO_FLOAT = 1 << 27;
        /// Rewrites that go by the signs of floats forget NaNs and negative zeros.
        const FOLDS_BOUNDS = 1 << 17;
        /// In a shader with doubles or a 64-bit division, several rewrites of integers are wrong.
        const MIXED_WIDTHS = 1 << 18;
        /// A minimum or maximum with a signalling NaN is a NaN.
        const SIGNALLING_BOUNDS = 1 << 20;
        /// A 64-bit integer is rounded twice as it becomes a 32-bit float.
        const LONG_TO_FLOAT = 1 << 21;
        /// Volatile accesses to local memory are merged and moved like any others.
        const LOOSE_VOLATILE = 1 << 19;
        /// Making a 64-bit value of four 16-bit ones ends the process.
        const PACKED_SHORTS = 1 << 28;
        /// The logarithm of a denormal is neither right nor that of zero.
        const DENORMAL_LOG = 1 << 29;
        /// Work-items that part in branches over 12 deep stay apart, yet share the registers of
        /// values that are the same for all.
        const SPLIT_WARPS = 1 << 30;
        /// A signed word times 2^31, in 64 bits, has the wrong sign.
        const WIDE_PRODUCT = 1 << 31;
        /// A test that a 16-bit minimum or maximum equals its constant operand is wrong.
        const SHORT_BOUNDS = 1 << 23;
        /// A minimum or maximum of three words forgets to negate an operand.
        const LOST_NEGATION = 1 << 33;
        /// Dividing 64-bit integers is a subroutine, and slower than it need be.
        const SLOW_LONG_DIVISION = 1 << 32;
        /// A half that is widened again is not rounded, and a clamped one has stray bits above it.
        const LOOSE_HALVES = 1 << 34;
        /// Clearing a float's sign bit is dropped if only a zero or an infinity could have it set.
        const SIGN_MASK = 1 << 35;
        /// The sum of a 64-bit value's two shifts becomes a rotation, even if one is signed.
        const SIGNED_ROTATION = 1 << 36;
        /// A test of whether a product overflows fails to compile.
        const OVERFLOW_TEST = 1 << 37;
    }

    /// The classes of fault that shaders look for. Any other needs `BOUNDS`, which keeps the
    /// checker's own accesses in bounds too.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Checks: u16 {
        /// Accesses outside an object or an image, and writes to read-only memory.
        const BOUNDS = 1 << 0;
        /// An index past the bound of an array that lies in a larger object.
        const SUBSCRIPTS = 1 << 1;
        /// Misaligned accesses.
        const ALIGNMENT = 1 << 2;
        /// Reads of write-only buffers.
        const WRITE_ONLY = 1 << 3;
        /// Integer division by zero.
        const DIVISION = 1 << 4;
        /// Barriers and collective functions that only some work-items reach.
        const BARRIERS = 1 << 5;
        /// Data races, and asynchronous copies that are used before their wait.
        const RACES = 1 << 6;
        /// Uses of values that were never initialised.
        const UNINITIALIZED = 1 << 7;
        /// With `RACES`, even those between stores of the same value.
        const SAME_VALUES = 1 << 8;
    }
}

/// A device, as code generation sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// What it can do.
    pub capabilities: Capabilities,
    /// What it gets wrong.
    pub quirks: Quirks,
    /// `maxPushConstantsSize`
    pub push_constant_bytes: u32,
    /// The size of its sub-groups.
    pub sub_group_size: u32,
    /// The other sizes that a pipeline can ask for.
    pub sub_group_control: SubGroupControl,
    /// The most private memory per work-item to ask of the driver. More goes to scratch memory.
    pub private_bytes: u32,
    /// What the high word of a device address exceeds that of a pointer by. It brings addresses
    /// that no process can have to where the host can share them.
    pub address_bias: u32,
    /// What its shaders check.
    pub checks: Checks,
}

/// What `VK_EXT_subgroup_size_control` allows. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SubGroupControl {
    /// The least size.
    pub min_size: u32,
    /// The greatest. Every power of two between them can be had.
    pub max_size: u32,
    /// The most sub-groups in a work-group whose pipeline asks for a size.
    pub max_count: u32,
}

/// The sizes that a kernel may require of any device that has sub-groups, beside the device's own.
pub const SUB_GROUP_SIZES: [u32; 3] = [8, 16, 32];

impl Target {
    /// The size of the device's sub-groups, for a work-group whose kernel must see a `required` one.
    pub fn real_sub_group_size(&self, required: u32, group_items: u32) -> u32 {
        let SubGroupControl { min_size, max_size, max_count } = self.sub_group_control;
        let nearest = required.max(min_size).min(max_size);
        if group_items <= nearest.saturating_mul(max_count) { nearest } else { self.sub_group_size }
    }

    /// Whether the device has a feature. Those that are build options give false.
    pub fn has(&self, feature: Feature) -> bool {
        self.can(match feature {
            Feature::FusedFma => Capabilities::FUSED_FMA,
            Feature::FusedFma64 => Capabilities::FUSED_FMA64,
            Feature::Float16 => Capabilities::FLOAT16,
            Feature::Float64 => Capabilities::FLOAT64,
            Feature::NativeInt64 => Capabilities::INT64,
            Feature::AtomicFloatAdd => Capabilities::FLOAT_ATOMIC_ADD,
            Feature::AccurateExp2 => Capabilities::ACCURATE_EXP2,
            Feature::SubGroups => Capabilities::FULL_SUB_GROUPS,
            Feature::ExactHalf => {
                Capabilities::FLOAT16
                    | Capabilities::PRESERVE_SPECIALS_16
                    | Capabilities::PRESERVE_DENORMALS_16
                    | Capabilities::ROUND_EVEN_16
            }
            Feature::Denormals64 => Capabilities::DENORMALS_64,
            Feature::ExactSqrt64 => Capabilities::EXACT_SQRT_64,
            // Keeping a quotient that the device would flush takes its exact remainder.
            Feature::ExactDivide64 if !self.can(Capabilities::DENORMALS_64) => {
                Capabilities::EXACT_DIVIDE_64 | Capabilities::FUSED_FMA64
            }
            Feature::ExactDivide64 => Capabilities::EXACT_DIVIDE_64,
            Feature::Checked => return !self.checks.is_empty(),
            Feature::RelaxedMath => return false,
        })
    }

    /// Whether the device has all these capabilities.
    pub fn can(&self, capabilities: Capabilities) -> bool {
        self.capabilities.contains(capabilities)
    }

    /// Whether a shader can hold the lanes of this type as they are.
    pub fn supports(&self, ty: Type) -> bool {
        self.can(match ty.scalar {
            Scalar::I8 => Capabilities::INT8,
            Scalar::I16 => Capabilities::INT16,
            Scalar::I64 | Scalar::Ptr => Capabilities::INT64,
            Scalar::F16 => Capabilities::FLOAT16,
            Scalar::F64 => Capabilities::FLOAT64,
            _ => Capabilities::empty(),
        })
    }
}

impl Checks {
    /// What is checked unless classes are chosen.
    pub const USUAL: Self = Self::all().difference(Self::SAME_VALUES);

    /// The classes with these names, in any case, and those that they need.
    pub fn from_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let named = names.into_iter().filter_map(|name| Self::from_name(&name.to_uppercase()));
        let with_needs = |class| match class {
            Self::SAME_VALUES => class | Self::RACES | Self::BOUNDS,
            _ => class | Self::BOUNDS,
        };
        named.map(with_needs).collect()
    }
}

impl Capabilities {
    /// A device that needs no fallback, and whose shaders need no recent extension.
    pub const GENEROUS: Self =
        Self::all().difference(Self::FMA_INSTRUCTION).difference(Self::PRESERVE_DENORMALS_32);

    /// What it takes to run [`vkcl_ir::Op::SubGroup`] on every type that the device has.
    pub const FULL_SUB_GROUPS: Self = Self::SUB_GROUPS
        .union(Self::SUB_GROUP_TYPES)
        .union(Self::INT8)
        .union(Self::INT16)
        .union(Self::INT64);
}
