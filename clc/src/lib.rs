//! The OpenCL C front end.

pub mod config;
pub mod diag;
pub mod lex;
pub mod pp;
pub mod source;

pub use config::Config;

/// What the stages of one compilation share.
#[derive(Default)]
pub struct Context {
    /// The spellings of tokens.
    pub symbols: lex::Interner,
    /// The files and macro expansions that locations refer to.
    pub sources: source::SourceMap,
    /// The errors and warnings so far.
    pub diagnostics: diag::Diagnostics,
}

impl Context {
    /// A context for a compilation with this configuration.
    pub fn new(config: &Config) -> Self {
        Self { diagnostics: diag::Diagnostics::new(config.warnings), ..Self::default() }
    }
}
