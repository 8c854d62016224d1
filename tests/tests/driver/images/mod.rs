//! Images and samplers.
