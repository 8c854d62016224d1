//! Compiling SPIR-V.

use crate::{Built, Language, Object, Options};

/// Why bytes are not a SPIR-V module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid SPIR-V: {0}")]
pub struct IlError(String);

/// A well-formed SPIR-V module.
#[derive(Debug)]
pub struct Il {}

impl Il {
    /// Checks the bytes given to `clCreateProgramWithIL`.
    pub fn parse(_bytes: &[u8]) -> Result<Self, IlError> {
        Err(IlError("no reader".into()))
    }

    /// The size in bytes of the specialisation constant with this id, if there is one.
    pub fn spec_constant_size(&self, _id: u32) -> Option<usize> {
        None
    }
}

/// Compiles SPIR-V. Each specialisation is an id and its bits, zero-extended; of two for one id,
/// the later counts.
pub fn compile_il(
    _il: &Il,
    _specializations: &[(u32, u64)],
    _options: &Options,
    _language: &Language,
) -> Built<Object> {
    Built::failure("no reader")
}
