//! Why a kernel cannot run on a device, and the limits that it may have passed.

/// The most private memory that a work-item may have.
pub const MAX_PRIVATE_BYTES: u64 = 16 << 20;

/// The most instructions that a shader may have. Cycles' largest kernel has about half as many,
/// and a driver would take minutes over more.
pub const MAX_INSTRUCTIONS: usize = 400_000;

/// The most words of global memory and images that a shader's code may access, where its stack
/// frame is limited. SwiftShader allows 512 KiB, and spends nearly 128 bytes on each such word.
pub const MAX_ACCESSED_WORDS: u32 = 4000;

/// The most branches that a shader's flags may live through in all, where each costs the driver an
/// identifier. SwiftShader has four million for these and for everything else.
pub const MAX_FLAG_SPANS: u64 = 2_000_000;

/// Why a kernel cannot run on a device.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It needs something that the device lacks.
    #[error("the kernel uses {0}, which this device does not support")]
    Unsupported(&'static str),
    /// It needs more than [`MAX_PRIVATE_BYTES`].
    #[error("the kernel needs {0} bytes of private memory, and the limit is {MAX_PRIVATE_BYTES}")]
    PrivateMemory(u64),
    /// It has more than [`MAX_INSTRUCTIONS`].
    #[error("the kernel's shader has {0} instructions, and the limit is {MAX_INSTRUCTIONS}")]
    Size(usize),
    /// Its code would overflow the driver's stack frame.
    #[error(
        "the kernel's code accesses {0} words of global memory or images, and this driver's limit \
         is {MAX_ACCESSED_WORDS}"
    )]
    Frame(u32),
    /// Its control flow would exhaust the driver's identifiers.
    #[error(
        "the kernel's jumps pass over {0} branches in all, and this driver's limit is {MAX_FLAG_SPANS}"
    )]
    Jumps(u64),
}
