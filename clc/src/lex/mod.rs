//! Tokens, and how bytes become them.

mod keyword;
pub mod literal;
mod symbol;
mod token;

pub use keyword::Keyword;
pub use symbol::{Interner, Symbol};
pub use token::{Punct, Token, TokenKind};
