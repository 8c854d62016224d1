//! Builds, links and stores OpenCL programs, and turns their kernels into shaders.
