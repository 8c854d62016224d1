//! The built-in library of OpenCL C, compiled when vkcl is built.
