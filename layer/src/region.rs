//! Boxes of bytes in linear memory, on the host or in a buffer.

/// The size of a box: bytes in a row, rows in a slice, and slices.
pub type Extent = [u64; 3];

/// Where a box lies in linear memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The offset of its first byte.
    pub offset: u64,
    /// Bytes from one row to the next.
    pub row_pitch: u64,
    /// Bytes from one slice to the next.
    pub slice_pitch: u64,
}

impl Layout {
    /// The layout of a single row that starts at `offset`.
    pub fn at(offset: u64) -> Self {
        Self { offset, ..Self::default() }
    }

    /// The layout of a box with no gaps that starts at `offset`.
    pub fn packed(offset: u64, [bytes, rows, _]: Extent) -> Self {
        Self { offset, row_pitch: bytes, slice_pitch: bytes * rows }
    }

    /// The layout of the part of the box that starts at a byte, row and slice.
    pub fn advanced(self, [byte, row, slice]: [u64; 3]) -> Self {
        let offset = self.offset + byte + row * self.row_pitch + slice * self.slice_pitch;
        Self { offset, ..self }
    }

    /// The offset just past the last byte of a box that is not empty.
    pub fn end(self, [bytes, rows, slices]: Extent) -> u64 {
        self.advanced([bytes, rows - 1, slices - 1]).offset
    }
}

/// A box in the application's memory.
#[derive(Clone, Copy, Debug)]
pub struct HostRegion {
    /// Its offset is an address.
    pub(crate) layout: Layout,
    pub(crate) extent: Extent,
}

impl HostRegion {
    /// The box that lies at `layout` from `base`.
    ///
    /// # Safety
    /// Its rows must stay valid, for reading or writing as the commands given it require, until
    /// those commands have completed, and nothing else may use them in a conflicting way.
    pub unsafe fn new(base: *const u8, layout: Layout, extent: Extent) -> Self {
        Self { layout: layout.advanced([base.expose_provenance() as u64, 0, 0]), extent }
    }

    /// The `size` bytes at `start`.
    ///
    /// # Safety
    /// As for [`HostRegion::new`].
    pub unsafe fn linear(start: *const u8, size: u64) -> Self {
        // SAFETY: the caller's promise is the same.
        unsafe { Self::new(start, Layout::default(), [size, 1, 1]) }
    }
}
