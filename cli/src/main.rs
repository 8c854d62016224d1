//! The vkcl command.

fn main() {}
