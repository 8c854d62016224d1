//! Compiling SPIR-V.

use std::ffi::CStr;

use vkcl_frontend::config::FloatOptions;
use vkcl_ir::FloatFlags;
use vkcl_spirv::read::{self, Binary, Environment, Settings};

use crate::{Built, Language, Object, ObjectKind, Options, floats, guard};

/// Why bytes are not a SPIR-V module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid SPIR-V: {0}")]
pub struct IlError(read::Error);

/// A well-formed SPIR-V module.
#[derive(Debug)]
pub struct Il(Binary);

impl Il {
    /// The last minor version of SPIR-V 1 that is read.
    pub const MAX_MINOR_VERSION: u32 = read::MAX_MINOR_VERSION;

    /// The extended instruction sets that a module may import.
    pub const INSTRUCTION_SETS: &[&CStr] = &read::INSTRUCTION_SETS;

    /// Checks the bytes given to `clCreateProgramWithIL`.
    pub fn parse(bytes: &[u8]) -> Result<Self, IlError> {
        Binary::parse(bytes).map(Self).map_err(IlError)
    }

    /// The size in bytes of the specialisation constant with this id, if there is one.
    pub fn spec_constant_size(&self, id: u32) -> Option<usize> {
        self.0.spec_constant_size(id)
    }

    /// The numbers of the capabilities that a module may declare on a device.
    pub fn capabilities(language: &Language) -> Vec<u32> {
        Environment(&|name| offers(language, name)).capabilities()
    }

    /// The extensions of SPIR-V that a module may declare on a device.
    pub fn extensions(language: &Language) -> Vec<&'static CStr> {
        Environment(&|name| offers(language, name)).extensions()
    }
}

fn offers(language: &Language, name: &str) -> bool {
    language.extensions.iter().chain(&language.features).any(|offered| offered == name)
}

/// Compiles SPIR-V. Each specialisation is an id and its bits, zero-extended; of two for one id,
/// the later counts.
pub fn compile_il(
    il: &Il,
    specializations: &[(u32, u64)],
    options: &Options,
    language: &Language,
) -> Built<Object> {
    guard::build(|| {
        let float = match options.config(language) {
            Ok(config) => config.float,
            Err(text) => return Built::failure(text),
        };
        let mut float_flags = FloatFlags::empty();
        float_flags.set(FloatFlags::CONTRACT, float.contains(FloatOptions::MAD_ENABLE));
        float_flags.set(FloatFlags::FAST, float.contains(FloatOptions::FAST_RELAXED_MATH));
        let settings = Settings {
            specializations,
            environment: Environment(&|name| offers(language, name)),
            float_flags,
            relaxed_math: float.contains(FloatOptions::UNSAFE_MATH),
            uniform_groups: options.uniform_groups,
        };
        match il.0.translate(settings) {
            Ok(mut module) => Built::collect(|_| {
                floats::apply_options(&mut module, options);
                Some(Object::new(ObjectKind::compiled_at(options.stage), module))
            }),
            Err(error) => Built::failure(error.to_string()),
        }
    })
}
