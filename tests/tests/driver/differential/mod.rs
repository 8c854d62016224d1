//! Generated kernels, against an oracle.
