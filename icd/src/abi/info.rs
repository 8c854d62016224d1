//! Answers to `clGet*Info` queries.

use opencl_sys::{cl_bool, cl_image_format, cl_name_version, cl_uint};

use super::{Error, Handle, Host, Out, Result, ensure, error};

/// A type whose bytes are what C expects.
pub trait Plain: Copy {}

impl Plain for u8 {}
impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for isize {}
impl Plain for usize {}
impl Plain for Host {}
impl Plain for *const std::ffi::c_char {}
impl Plain for cl_image_format {}
impl Plain for cl_name_version {}
impl Plain for Out<u8> {}
impl<T> Plain for Handle<T> {}

/// The last three parameters of a query.
pub struct Answer {
    capacity: usize,
    value: Out<u8>,
    size: Out<usize>,
}

impl Answer {
    /// Takes `param_value_size`, `param_value` and `param_value_size_ret`.
    pub fn new(capacity: usize, value: Out<u8>, size: Out<usize>) -> Self {
        Self { capacity, value, size }
    }

    /// Answers with one value. Name the type, as the specification does: `put::<cl_uint>(3)`.
    pub fn put<T: Plain>(self, value: T) -> Result {
        self.list(&[value])
    }

    /// Answers with a `cl_bool`.
    pub fn flag(self, value: bool) -> Result {
        self.put(cl_bool::from(value))
    }

    /// Answers with a C string.
    pub fn text(self, text: impl AsRef<[u8]>) -> Result {
        self.list(&[text.as_ref(), &[0]].concat())
    }

    /// Answers with an array.
    pub fn list<T: Plain>(self, values: &[T]) -> Result {
        self.array(values.len())?.write_slice(values);
        Ok(())
    }

    /// Reports the size of an array of `count` values, and returns the application's array.
    pub fn array<T: Plain>(self, count: usize) -> Result<Out<T>> {
        let (needed, capacity) = (count * size_of::<T>(), self.capacity);
        ensure!(
            self.value.is_null() || capacity >= needed,
            CL_INVALID_VALUE,
            "param_value_size is {capacity} but the answer takes {needed} bytes"
        );
        self.size.write(needed);
        Ok(self.value.cast())
    }

    /// The error for a query that does not exist here.
    pub fn unknown(name: cl_uint) -> Error {
        error!(CL_INVALID_VALUE, "param_name {name:#x} is not a query that this object supports")
    }
}
