//! The commands of a sequence, and what each does to the model.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};

use fastrand::Rng;
use vkcl_client::sys::*;
use vkcl_client::{Buffer, cl};

use super::object::{Memory, PIXEL, assert_same};
use super::{Actor, OBJECTS};

/// No device asks more of a sub-buffer's offset.
const ALIGNMENT: usize = 256;

/// One side of a copy, as the call and the model need it.
struct Side {
    kind: Kind,
    /// The host's address, or the memory object.
    handle: *mut c_void,
    origin: [usize; 3],
    row: usize,
    slice: usize,
    /// Where the box starts in the model.
    start: usize,
    /// Released as soon as the command is enqueued.
    _sub_buffer: Option<Buffer<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Host,
    Buffer,
    Image,
}

/// A number from 1 to `most`, of any magnitude.
fn any_up_to(rng: &mut Rng, most: usize) -> usize {
    let most = if rng.bool() { most } else { (most >> rng.u32(..=most.ilog2())).max(1) };
    rng.usize(1..=most)
}

impl Actor<'_> {
    fn kind(&self, index: usize) -> Kind {
        match self.objects[index].memory {
            Memory::Host(_) => Kind::Host,
            Memory::Buffer(_) => Kind::Buffer,
            Memory::Image(..) => Kind::Image,
        }
    }

    /// Two different objects whose kinds suit.
    fn pair(&mut self, suit: impl Fn([Kind; 2]) -> bool) -> [usize; 2] {
        loop {
            let pair = [(); 2].map(|()| self.rng.usize(..OBJECTS));
            if pair[0] != pair[1] && suit(pair.map(|index| self.kind(index))) {
                return pair;
            }
        }
    }

    fn range(&mut self, index: usize, unit: usize) -> Range<usize> {
        let units = self.objects[index].model.len() / unit;
        let length = any_up_to(&mut self.rng, units);
        let start = self.rng.usize(..=units - length);
        start * unit..(start + length) * unit
    }

    /// A box in bytes that fits both objects.
    fn extent(&mut self, pair: [usize; 2]) -> [usize; 3] {
        let size = pair.map(|index| self.objects[index].model.len()).into_iter().min().unwrap();
        let images = pair.into_iter().filter_map(|index| match self.objects[index].memory {
            Memory::Image(_, row) => Some((row, self.objects[index].model.len() / row)),
            _ => None,
        });
        if let Some((row, rows)) = images.reduce(|a, b| (a.0.min(b.0), a.1.min(b.1))) {
            let bytes = PIXEL * any_up_to(&mut self.rng, row.min(size) / PIXEL);
            return [bytes, any_up_to(&mut self.rng, rows.min(size / bytes)), 1];
        }
        let bytes = any_up_to(&mut self.rng, size);
        let rows = any_up_to(&mut self.rng, (size / bytes).min(100));
        [bytes, rows, any_up_to(&mut self.rng, (size / bytes / rows).min(5))]
    }

    /// Places a box somewhere in an object.
    fn side(&mut self, index: usize, [bytes, rows, slices]: [usize; 3], packed: bool) -> Side {
        let (kind, object, rng) = (self.kind(index), &mut self.objects[index], &mut self.rng);
        let size = object.model.len();
        let mut gap = |room: usize| if packed || rng.bool() { 0 } else { rng.usize(..=room) };
        let row = bytes + gap(size / rows / slices - bytes);
        let slice = row * (rows + gap(size / row / slices - rows));
        let start = rng.usize(..=size - slice * slices);
        let origin = [start, 0, 0];
        let side = Side { kind, handle: null_mut(), origin, row, slice, start, _sub_buffer: None };
        match &mut object.memory {
            Memory::Host(host) => Side { handle: host.start.cast(), ..side },
            Memory::Buffer(buffer) if rng.bool() => Side { handle: buffer.raw(), ..side },
            Memory::Buffer(buffer) => {
                let first = rng.usize(..=start / ALIGNMENT) * ALIGNMENT;
                let part = buffer.sub_buffer(0, first..size).unwrap();
                let origin = [start - first, 0, 0];
                Side { handle: part.raw(), origin, _sub_buffer: Some(part), ..side }
            }
            Memory::Image(image, row) => {
                let (x, y) =
                    (rng.usize(..=(*row - bytes) / PIXEL), rng.usize(..=size / *row - rows));
                let (origin, start) = ([x, y, 0], y * *row + x * PIXEL);
                Side { handle: image.raw(), origin, row: *row, start, ..side }
            }
        }
    }

    /// A read, a write or a copy, between any two kinds of memory.
    pub(super) fn copy(&mut self) {
        let pair @ [source, target] = self.pair(|kinds| kinds != [Kind::Host; 2]);
        let kinds = pair.map(|index| self.kind(index));
        let extent @ [bytes, rows, slices] = self.extent(pair);
        let packed = kinds.contains(&Kind::Image) && kinds.contains(&Kind::Buffer);
        let [from, to] = pair.map(|index| self.side(index, extent, packed));
        let blocks = kinds.contains(&Kind::Host) && self.rng.u8(..8) == 0;
        let step = self.step(Some(source), target, blocks);
        // SAFETY: the box lies in both objects, and host memory outlives its commands.
        let call = |q, n, w, e| unsafe { copy(q, &from, &to, extent, blocks.into(), (n, w, e)) };
        if self.enqueue(step, call) {
            let [source, target] = self.objects.get_disjoint_mut(pair).unwrap();
            for (y, z) in (0..rows * slices).map(|line| (line % rows, line / rows)) {
                let [from, to] = [&from, &to].map(|it| it.start + y * it.row + z * it.slice);
                target.model[to..][..bytes].copy_from_slice(&source.model[from..][..bytes]);
            }
        }
    }

    pub(super) fn launch(&mut self) {
        let pair @ [source, target] = self.pair(|kinds| kinds == [Kind::Buffer; 2]);
        let count = self.extent(pair)[0].min(5000);
        let [from, to] = pair.map(|index| self.side(index, [count, 1, 1], true));
        for (index, side) in [(0, &to), (1, &from)] {
            self.kernel.set_value(index, &side.handle.addr()).unwrap();
            self.kernel.set_value(index + 2, &(side.origin[0] as u32)).unwrap();
        }
        let (step, kernel) = (self.step(Some(source), target, false), self.kernel.raw());
        // SAFETY: the launch has one dimension.
        let call = |q, n, w, e| unsafe {
            cl!(clEnqueueNDRangeKernel(q, kernel, 1, null(), &count, null(), n, w, e))
        };
        if self.enqueue(step, call) {
            let [source, target] = self.objects.get_disjoint_mut(pair).unwrap();
            let pairs = target.model[to.start..].iter_mut().zip(&source.model[from.start..]);
            pairs.take(count).for_each(|(to, &from)| *to = to.wrapping_mul(3).wrapping_add(from));
        }
    }

    fn any_buffer(&mut self) -> (usize, cl_mem) {
        let [index, _] = self.pair(|[kind, _]| kind == Kind::Buffer);
        let Memory::Buffer(buffer) = &self.objects[index].memory else { unreachable!() };
        (index, buffer.raw())
    }

    pub(super) fn fill(&mut self) {
        let (target, mem) = self.any_buffer();
        let most = self.objects[target].model.len().min(128).ilog2();
        let mut pattern = vec![0; 1 << self.rng.u32(..=most)];
        self.rng.fill(&mut pattern);
        let (range, step) = (self.range(target, pattern.len()), self.step(None, target, false));
        let (bytes, length) = (pattern.as_ptr().cast(), pattern.len());
        // SAFETY: the pattern has its length, and is copied during the call.
        let call = |q, n, w, e| unsafe {
            cl!(clEnqueueFillBuffer(q, mem, bytes, length, range.start, range.len(), n, w, e))
        };
        if self.enqueue(step, call) {
            let filled = pattern.repeat(range.len() / length);
            self.objects[target].model[range].copy_from_slice(&filled);
        }
    }

    pub(super) fn map(&mut self) {
        let (target, mem) = self.any_buffer();
        let modes = [CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION];
        let (flags, range) = (modes[self.rng.usize(..3)], self.range(target, 1));
        let (step, mut host) = (self.step(None, target, true), null_mut());
        self.enqueue(step, |q, n, w, e| {
            let (mut code, Range { start, end }) = (0, range.clone());
            // SAFETY: the range lies in the buffer.
            host = unsafe {
                cl!(clEnqueueMapBuffer(
                    q,
                    mem,
                    CL_TRUE,
                    flags,
                    start,
                    end - start,
                    n,
                    w,
                    e,
                    &mut code
                ))
            };
            code
        });
        // SAFETY: the map has blocked, and the memory is ours until it is unmapped.
        let mapped = unsafe { std::slice::from_raw_parts_mut(host.cast(), range.len()) };
        let model = &mut self.objects[target].model[range];
        if flags != CL_MAP_WRITE_INVALIDATE_REGION {
            assert_same(mapped, model);
        }
        if flags != CL_MAP_READ {
            self.rng.fill(model);
            mapped.copy_from_slice(model);
        }
        let step = self.step(None, target, true);
        // SAFETY: the pointer is this buffer's mapping.
        self.enqueue(step, |q, n, w, e| unsafe {
            cl!(clEnqueueUnmapMemObject(q, mem, host, n, w, e))
        });
    }
}

/// # Safety
/// The box must lie in both sides, and host memory must outlive the command.
unsafe fn copy(
    q: cl_command_queue,
    from: &Side,
    to: &Side,
    extent: [usize; 3],
    block: cl_bool,
    (n, w, e): (cl_uint, *const cl_event, *mut cl_event),
) -> cl_int {
    let in_pixels = [extent[0] / PIXEL, extent[1], 1];
    let (bytes, pixels) = (extent.as_ptr(), in_pixels.as_ptr());
    let [a, b] = [from, to].map(|side| side.handle);
    let [at_a, at_b] = [from, to].map(|side| side.origin.as_ptr());
    let [(row_a, slice_a), (row_b, slice_b)] = [from, to].map(|side| (side.row, side.slice));
    let [start_a, start_b] = [from, to].map(|side| side.origin[0]);
    // SAFETY: the caller's promise is the same.
    unsafe {
        match (from.kind, to.kind) {
            (Kind::Host, Kind::Buffer) => cl!(clEnqueueWriteBufferRect(
                q, b, block, at_b, at_a, bytes, row_b, slice_b, row_a, slice_a, a, n, w, e
            )),
            (Kind::Buffer, Kind::Host) => cl!(clEnqueueReadBufferRect(
                q, a, block, at_a, at_b, bytes, row_a, slice_a, row_b, slice_b, b, n, w, e
            )),
            (Kind::Buffer, Kind::Buffer) => cl!(clEnqueueCopyBufferRect(
                q, a, b, at_a, at_b, bytes, row_a, slice_a, row_b, slice_b, n, w, e
            )),
            (Kind::Host, _) => {
                let host = a.byte_add(start_a);
                cl!(clEnqueueWriteImage(q, b, block, at_b, pixels, row_a, 0, host, n, w, e))
            }
            (_, Kind::Host) => {
                let host = b.byte_add(start_b);
                cl!(clEnqueueReadImage(q, a, block, at_a, pixels, row_b, 0, host, n, w, e))
            }
            (Kind::Buffer, _) => {
                cl!(clEnqueueCopyBufferToImage(q, a, b, start_a, at_b, pixels, n, w, e))
            }
            (_, Kind::Buffer) => {
                cl!(clEnqueueCopyImageToBuffer(q, a, b, at_a, pixels, start_b, n, w, e))
            }
            _ => cl!(clEnqueueCopyImage(q, a, b, at_a, at_b, pixels, n, w, e)),
        }
    }
}
