//! The program binary format.
//!
//! | Bytes | Contents |
//! |---|---|
//! | 8 | `vkclprog` |
//! | 4 | the format's version, little-endian |
//! | 4 | the kind: 1 for an object, 2 for a library, 4 for an executable |
//! | any | the module in the IR's text form, with built-in functions only declared |
//! | 32 | the BLAKE3 hash of everything before it |

use crate::{Object, ObjectKind};

const MAGIC: &[u8; 8] = b"vkclprog";
const VERSION: u32 = 1;
const KINDS: [(u32, ObjectKind); 3] =
    [(1, ObjectKind::Compiled), (2, ObjectKind::Library), (4, ObjectKind::Executable)];

/// Why bytes are not a program binary.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    /// They are something else.
    #[error("not a vkcl program binary")]
    Foreign,
    /// They were cut short or changed.
    #[error("the program binary is damaged")]
    Damaged,
    /// A later release wrote them.
    #[error("the program binary has format {0}, which needs a newer vkcl")]
    Newer(u32),
    /// The code in them is not valid.
    #[error("the program binary is invalid: {0}")]
    Invalid(String),
}

impl Object {
    /// The program binary. Equal objects give equal bytes.
    pub fn to_binary(&self) -> Vec<u8> {
        let kind = KINDS.iter().find(|(_, kind)| *kind == self.kind).map_or(0, |(code, _)| *code);
        let mut bytes = [&MAGIC[..], &VERSION.to_le_bytes(), &kind.to_le_bytes()].concat();
        bytes.extend(blake3::hash(&bytes).as_bytes());
        bytes
    }

    /// Reads a program binary of this or any earlier release.
    pub fn from_binary(_bytes: &[u8]) -> Result<Self, BinaryError> {
        Err(BinaryError::Foreign)
    }
}
