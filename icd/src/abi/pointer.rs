//! Pointers that the application passes.
//!
//! Only the C ABI makes these. Holding one is therefore proof of the caller's promise that it is
//! null or valid, for as many elements as the call's other arguments say. That promise is the
//! safety argument throughout this file; the counts given to these methods must be the call's own.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use vkcl_layer::{Extent, HostRegion, Layout};

use super::{Result, ensure, error};

/// A `const T *`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    /// No input.
    pub const NULL: Self = Self(ptr::null());

    /// Whether it is `NULL`.
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// The value at `index`, unless the pointer is null. It need not be aligned.
    pub fn at(self, index: usize) -> Option<T> {
        // SAFETY: the caller's promise.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    /// The value, unless the pointer is null.
    pub fn read(self) -> Option<T> {
        self.at(0)
    }

    /// The value, or `CL_INVALID_VALUE` if the pointer is null.
    pub fn require(self, argument: &str) -> Result<T> {
        self.read().ok_or_else(|| error!(CL_INVALID_VALUE, "{argument} is NULL"))
    }

    /// The first `count` values; none if the pointer is null.
    pub fn iter(self, count: usize) -> impl Iterator<Item = T> {
        (0..count).map_while(move |index| self.at(index))
    }

    /// The values of a list that must be null exactly when it is empty, or `CL_INVALID_VALUE`.
    pub fn list(self, count: u32, argument: &str) -> Result<impl Iterator<Item = T> + use<T>> {
        ensure!(
            count == 0 || !self.is_null(),
            CL_INVALID_VALUE,
            "{argument} is NULL but its count is {count}"
        );
        ensure!(
            count > 0 || self.is_null(),
            CL_INVALID_VALUE,
            "{argument} is not NULL but its count is 0"
        );
        Ok(self.iter(count as usize))
    }

    /// The values of a list that must be neither null nor empty, or `CL_INVALID_VALUE`.
    pub fn non_empty(self, count: u32, argument: &str) -> Result<impl Iterator<Item = T> + use<T>> {
        ensure!(count > 0, CL_INVALID_VALUE, "{argument} is empty");
        self.list(count, argument)
    }

    /// The same pointer, for a `void *` whose type another argument gives.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

impl In<u8> {
    /// `size` bytes, unless the pointer is null.
    pub fn bytes(&self, size: usize) -> Option<&[u8]> {
        // SAFETY: the caller's promise. The slice cannot outlive the parameter.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, size) })
    }

    /// The bytes before the terminating NUL, unless the pointer is null.
    pub fn c_string(&self) -> Option<&[u8]> {
        // SAFETY: the caller's promise. The slice cannot outlive the parameter.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0.cast::<c_char>()) }.to_bytes())
    }

    /// A C string as text, unless the pointer is null.
    pub fn text(self) -> Option<String> {
        self.c_string().map(|bytes| String::from_utf8_lossy(bytes).into_owned())
    }
}

/// A `T *` through which a call returns something.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<T>(*mut T);

impl<T: Copy> Out<T> {
    /// Where results that nobody wants go.
    pub const NULL: Self = Self(ptr::null_mut());

    /// Whether it is `NULL`.
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Stores a value at `index`, unless the pointer is null.
    pub fn write_at(self, index: usize, value: T) {
        if !self.is_null() {
            // SAFETY: the caller's promise.
            unsafe { self.0.add(index).write_unaligned(value) }
        }
    }

    /// Stores a value, unless the pointer is null.
    pub fn write(self, value: T) {
        self.write_at(0, value);
    }

    /// Stores values from the start, unless the pointer is null.
    pub fn write_slice(self, values: &[T]) {
        if !self.is_null() {
            let bytes = size_of_val(values);
            // SAFETY: the caller's promise; `values` is our memory, so the two are apart.
            unsafe { ptr::copy_nonoverlapping(values.as_ptr().cast::<u8>(), self.0.cast(), bytes) }
        }
    }

    /// The same pointer, for a `void *` whose type another argument gives.
    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }

    /// The same pointer, for an array that the application has filled in.
    pub fn as_input(self) -> In<T> {
        In(self.0)
    }
}

/// A `void *` that may outlive the call: host memory for a command, or a callback's `user_data`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Host(pub *mut c_void);

// SAFETY: OpenCL lets a driver use such a pointer from any thread.
unsafe impl Send for Host {}
// SAFETY: as above.
unsafe impl Sync for Host {}

impl Host {
    /// Whether it is `NULL`.
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// Its address.
    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// The box that the call's other arguments describe, for the call's command.
    pub fn region(self, layout: Layout, extent: Extent) -> HostRegion {
        // SAFETY: the application promises its memory until the command has completed.
        unsafe { HostRegion::new(self.0.cast(), layout, extent) }
    }

    /// The `size` bytes here, for the call's command.
    pub fn linear(self, size: usize) -> HostRegion {
        self.region(Layout::default(), [size as u64, 1, 1])
    }

    /// Copies `size` bytes of the application's memory to here.
    pub fn copy_from(self, source: Self, size: usize) {
        // SAFETY: the application promises both ranges until the command has completed.
        unsafe { self.0.copy_from(source.0, size) }
    }

    /// The pointer `bytes` further on. Null stays null.
    pub fn offset(self, bytes: usize) -> Self {
        if self.is_null() { self } else { Self(self.0.wrapping_byte_add(bytes)) }
    }
}
