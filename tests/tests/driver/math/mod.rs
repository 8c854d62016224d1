//! The math library.
