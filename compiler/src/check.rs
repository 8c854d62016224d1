//! Finds at build time what would keep a kernel from becoming a shader.
