//! Programs from SPIR-V, and stored binaries.
