//! Counts who still needs a device, so that a lost one can be destroyed.

use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

/// Its owner gives a clone to each user. A user must drop that last, after its Vulkan objects.
#[derive(Clone, Default)]
pub(crate) struct Claim(Arc<()>);

impl Claim {
    /// Whether no clone is left, and all that their holders did has been done.
    pub fn is_sole(&self) -> bool {
        let is_sole = Arc::strong_count(&self.0) == 1;
        fence(Ordering::Acquire);
        is_sole
    }
}
