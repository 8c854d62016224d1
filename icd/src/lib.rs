//! The OpenCL C ABI of vkcl, as an installable client driver.
