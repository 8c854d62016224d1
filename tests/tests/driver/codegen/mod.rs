//! Legalisation and the workarounds for drivers.
