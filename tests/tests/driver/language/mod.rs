//! OpenCL C, feature by feature.
