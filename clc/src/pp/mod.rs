//! The preprocessor.

use crate::lex::{Symbol, Token, TokenKind};
use crate::source::{Loc, Text};
use crate::{Config, Context};

/// Preprocesses the file `name`, whose contents are `source`. The last token is `Eof`.
pub fn preprocess(
    context: &mut Context,
    _config: &Config,
    name: &str,
    source: &[u8],
) -> Vec<Token> {
    let base = context.sources.add_file(name, Text::new(source.into()), Loc::NONE);
    context.diagnostics.fatal(base, "the preprocessor is not available");
    vec![Token::new(TokenKind::Eof, Symbol::EMPTY, base)]
}
