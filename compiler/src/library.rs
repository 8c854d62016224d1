//! Brings built-in functions into a program.
