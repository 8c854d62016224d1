//! The table of VKCL_* environment variables.
