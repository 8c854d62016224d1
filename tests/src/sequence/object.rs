//! Memory that a sequence uses, and the bytes that it should hold.

use std::ffi::c_void;
use std::rc::Rc;
use std::sync::atomic::Ordering;

use fastrand::Rng;
use vkcl_client::sys::*;
use vkcl_client::{Buffer, Context, Event, Image, Platform, Queue, cl, create, image_desc};

use super::OWED_CALLBACKS;

/// The bytes of a pixel.
pub const PIXEL: usize = 4;

pub enum Memory {
    Host(Host),
    Buffer(Buffer<u8>),
    /// An image, and the bytes in each of its rows.
    Image(Image, usize),
}

/// Host memory, which is ordinary or the lasting mapping of a buffer that nothing else uses.
pub struct Host {
    pub start: *mut u8,
    _ordinary: Vec<u8>,
    _mapped: Option<Buffer<u8>>,
}

impl Host {
    fn ordinary(mut bytes: Vec<u8>) -> Self {
        Self { start: bytes.as_mut_ptr(), _ordinary: bytes, _mapped: None }
    }

    fn mapped(context: &Context, bytes: &[u8]) -> Self {
        let buffer = context.buffer_with(CL_MEM_ALLOC_HOST_PTR, bytes).unwrap();
        let device = Platform::all().unwrap()[0].devices().unwrap()[0];
        let queue = context.queue(device, 0).unwrap();
        let (q, mem, size, none) = (queue.raw(), buffer.raw(), bytes.len(), std::ptr::null_mut());
        // SAFETY: the range is the whole buffer.
        let map = |code| unsafe {
            cl!(clEnqueueMapBuffer(q, mem, CL_TRUE, CL_MAP_WRITE, 0, size, 0, none, none, code))
        };
        let start = create("clEnqueueMapBuffer", map).unwrap().cast();
        Self { start, _ordinary: Vec::new(), _mapped: Some(buffer) }
    }
}

/// A command that uses an object.
#[derive(Clone)]
pub struct Use {
    pub event: Rc<Event>,
    pub queue: usize,
}

pub struct Object {
    pub memory: Memory,
    pub model: Vec<u8>,
    pub writer: Option<Use>,
    /// Those since the writer.
    pub readers: Vec<Use>,
}

impl Object {
    /// The index decides its kind. Some are large enough to be transferred in chunks.
    pub fn new(context: &Context, index: usize, rng: &mut Rng) -> Self {
        let side = if rng.u8(..3) == 0 { 500..640 } else { 2..40 };
        let (width, height) = (rng.usize(side.clone()), rng.usize(side));
        let mut model = vec![0; width * height * PIXEL];
        rng.fill(&mut model);
        let memory = match index {
            0..2 => Memory::Host(Host::ordinary(model.clone())),
            2 => Memory::Host(Host::mapped(context, &model)),
            3..5 => {
                let desc = image_desc(CL_MEM_OBJECT_IMAGE2D, [width, height, 1]);
                Memory::Image(image(context, &desc, &mut model), width * PIXEL)
            }
            _ if rng.bool() => Memory::Buffer(context.buffer(&model).unwrap()),
            _ => Memory::Buffer(buffer_over(context, model.clone())),
        };
        Self { memory, model, writer: None, readers: Vec::new() }
    }

    pub fn is_host(&self) -> bool {
        matches!(self.memory, Memory::Host(_))
    }

    /// Waits for its commands, and compares it with the model.
    pub fn verify(&mut self, queue: &Queue) {
        for Use { event, .. } in self.writer.take().into_iter().chain(self.readers.drain(..)) {
            event.wait().unwrap();
        }
        let mut found = vec![0; self.model.len()];
        match &self.memory {
            // SAFETY: it has the model's size, and no command is using it.
            Memory::Host(host) => unsafe { host.start.copy_to(found.as_mut_ptr(), found.len()) },
            Memory::Buffer(buffer) => queue.read_into(buffer, 0, &mut found).unwrap(),
            Memory::Image(image, row) => {
                let region = [row / PIXEL, found.len() / row, 1];
                queue.read_image(image, [0; 3], region, &mut found).unwrap();
            }
        }
        assert_same(&found, &self.model);
    }
}

#[track_caller]
pub fn assert_same(found: &[u8], model: &[u8]) {
    if found != model {
        let first = found.iter().zip(model).position(|(found, model)| found != model);
        panic!("byte {first:?} of {} differs from the model", model.len());
    }
}

fn image(context: &Context, desc: &cl_image_desc, pixels: &mut [u8]) -> Image {
    let format =
        cl_image_format { image_channel_order: CL_RGBA, image_channel_data_type: CL_UNSIGNED_INT8 };
    let (flags, host) = (CL_MEM_COPY_HOST_PTR, pixels.as_mut_ptr().cast());
    // SAFETY: `pixels` has the image's size, and the new reference is ours.
    unsafe {
        let call = |code| cl!(clCreateImage(context.raw(), flags, &format, desc, host, code));
        Image::from_raw(create("clCreateImage", call).unwrap())
    }
}

/// A buffer that uses host memory, which its destructor callback frees.
fn buffer_over(context: &Context, bytes: Vec<u8>) -> Buffer<u8> {
    extern "C" fn free(_: cl_mem, bytes: *mut c_void) {
        // SAFETY: this is the box below, and the driver has finished with it.
        drop(unsafe { Box::from_raw(bytes.cast::<Vec<u8>>()) });
        OWED_CALLBACKS.fetch_sub(1, Ordering::Release);
    }
    let mut bytes = Box::new(bytes);
    let (flags, size, host) = (CL_MEM_USE_HOST_PTR, bytes.len(), bytes.as_mut_ptr().cast());
    OWED_CALLBACKS.fetch_add(1, Ordering::Relaxed);
    // SAFETY: the memory lives until the callback, and the new reference is ours.
    unsafe {
        let call = |code| cl!(clCreateBuffer(context.raw(), flags, size, host, code));
        let (mem, bytes) = (create("clCreateBuffer", call).unwrap(), Box::into_raw(bytes).cast());
        assert_eq!(cl!(clSetMemObjectDestructorCallback(mem, Some(free), bytes)), CL_SUCCESS);
        Buffer::from_raw(mem, size)
    }
}
