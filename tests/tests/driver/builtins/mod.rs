//! The built-in functions, other than math and images.
