//! Compiling OpenCL C.

use crate::{Built, Header, Language, Object, Options, guard};

/// A translation unit.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// What the log calls it. Quoted includes are looked for in its folder, if it has one.
    pub name: &'a str,
    /// The text: the application's strings, joined.
    pub text: &'a [u8],
    /// The embedded headers of `clCompileProgram`.
    pub headers: &'a [Header],
}

impl<'a> Source<'a> {
    /// Text that came from no file, with no embedded headers.
    pub fn new(text: &'a [u8]) -> Self {
        Self { name: "<source>", text, headers: &[] }
    }
}

/// Compiles OpenCL C. The object is executable if the options are for [`Stage::Build`].
///
/// [`Stage::Build`]: crate::Stage::Build
pub fn compile(source: &Source, options: &Options, language: &Language) -> Built<Object> {
    guard::build(|| match options.config(language) {
        Ok(_) => Built::failure(format!("no front end for {}", source.name)),
        Err(text) => Built::failure(text),
    })
}
