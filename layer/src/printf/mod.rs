//! Turns a launch's `printf` buffer into text.

use vkcl_ir::Type;

/// `buffer` includes its header. `data` is the program's data as loaded, at `data_address`.
pub(crate) fn render(buffer: &[u8], sites: &[Vec<Type>], data: &[u8], data_address: u64) -> Vec<u8> {
    Vec::new()
}
