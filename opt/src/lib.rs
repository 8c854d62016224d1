//! Optimisation passes that need no knowledge of the device.
