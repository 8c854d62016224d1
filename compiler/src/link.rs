//! Linking modules.

use crate::{Built, Object, Options};

/// Links objects and libraries into a library or, without `-create-library`, a whole program.
pub fn link(_inputs: &[Object], _options: &Options) -> Built<Object> {
    Built::failure("no linker")
}
