//! Black-box tests of the driver through the ICD loader.
