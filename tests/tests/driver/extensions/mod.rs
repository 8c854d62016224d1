//! Shared virtual memory and command-buffers.

mod command_buffers;
mod svm;
