//! Words that pass through every kind of shared memory, and are added to in each.
//!
//! A lap makes a context and all its objects and then releases them, so many laps show a leak.

#![expect(unsafe_code, reason = "the extensions have only a C interface")]

use std::ffi::c_void;
use std::ptr::{null, null_mut};

use fastrand::Rng;
use vkcl_client::sys::*;
use vkcl_client::{Buffer, Info, check, cl, create};

use crate::opengl::{Kind, OpenGl, with_acquired};
use crate::vulkan::{Mapped, Vulkan};
use crate::{Rig, call, gl};

const SOURCE: &str = "kernel void k(global uint *to, global const uint *from) {
    to[get_global_id(0)] = from[get_global_id(0)] * 3 + 1;
}";
/// Enough for a transfer in chunks.
const MAX_WORDS: usize = 1 << 18;
const ARRAY_BUFFER: u32 = 0x8892;
const STATIC_DRAW: u32 = 0x88E4;

/// The application's side, which lasts.
pub struct Relay<'a> {
    rig: &'a Rig,
    gl: OpenGl,
    vulkan: Vulkan,
    goal: Mapped,
}

impl<'a> Relay<'a> {
    /// What the device must have.
    pub const EXTENSIONS: [&'static str; 2] =
        ["cl_khr_gl_sharing", "cl_khr_external_memory_opaque_fd"];

    /// Makes an OpenGL context current on this thread.
    pub fn new(rig: &'a Rig) -> Self {
        let vulkan = Vulkan::open(rig.device);
        Self { rig, gl: OpenGl::new(Kind::Egl), goal: vulkan.buffer(4 * MAX_WORDS), vulkan }
    }

    /// From an OpenGL buffer through each kind of unified shared memory, and then, past a semaphore
    /// and on another queue, into Vulkan's memory. Panics if a word is wrong.
    pub fn lap(&self, seed: u64) {
        let (mut rng, rig) = (Rng::with_seed(seed), self.gl.share(self.rig));
        let count = rng.usize(1..=MAX_WORDS).div_ceil(1 << rng.u32(..16));
        let words: Vec<u32> = (0..count).map(|_| rng.u32(..)).collect();
        let (kernel, other) = (rig.kernel(SOURCE, ""), rig.context.queue(rig.device, 0).unwrap());
        let ((name, start), goal) = (self.start(&rig, &words), self.import(&rig));
        let stops = allocate_each_kind(&rig, 4 * count);

        kernel.set_value(1, &start.raw().addr()).unwrap();
        with_acquired(&rig, &[start.raw()], || {
            for &stop in &stops {
                rig.set_pointer(&kernel, 0, stop).unwrap();
                rig.queue.launch(&kernel, &[count], &[]).unwrap();
                rig.set_pointer(&kernel, 1, stop).unwrap();
            }
        });
        kernel.set_value(0, &goal.raw().addr()).unwrap();
        let (context, mem, none) = (rig.context.raw(), goal.raw(), null_mut());
        let (first, second) = (rig.queue.raw(), other.raw());
        let binary = [CL_SEMAPHORE_TYPE_KHR.into(), CL_SEMAPHORE_TYPE_BINARY_KHR.into(), 0];
        // SAFETY: each list has the length stated, and nothing is freed until both queues finish.
        unsafe {
            let make =
                |code| call!(rig, clCreateSemaphoreWithPropertiesKHR_t(context, &binary[0], code));
            let baton = create("the semaphore", make).unwrap();
            let codes = [
                call!(rig, clEnqueueWaitSemaphoresKHR_t(second, 1, &baton, null(), 0, none, none)),
                call!(rig, clEnqueueAcquireExternalMemObjectsKHR_t(second, 1, &mem, 0, none, none)),
                other.launch(&kernel, &[count], &[]).map_or_else(|error| error.code, |()| 0),
                call!(rig, clEnqueueReleaseExternalMemObjectsKHR_t(second, 1, &mem, 0, none, none)),
                call!(rig, clEnqueueSignalSemaphoresKHR_t(first, 1, &baton, null(), 0, none, none)),
                cl!(clFinish(first)),
                cl!(clFinish(second)),
                call!(rig, clReleaseSemaphoreKHR_t(baton)),
            ];
            assert_eq!(codes, [CL_SUCCESS; 8]);
            for &stop in &stops {
                check("the release", call!(rig, clMemFreeINTEL_t(context, stop))).unwrap();
            }
            drop(start);
            gl!(self.gl, glDeleteBuffers(1, &raw const name));
        }

        let step = |word: u32, _| word.wrapping_mul(3).wrapping_add(1);
        let expected = words.iter().flat_map(|&it| (0..=stops.len()).fold(it, step).to_ne_bytes());
        assert!(expected.eq(self.goal.bytes[..4 * count].iter().copied()), "lap {seed} went wrong");
    }

    /// A new OpenGL buffer: its name, and OpenCL's view of it.
    fn start(&self, rig: &Rig, words: &[u32]) -> (u32, Buffer<u32>) {
        let (mut name, size) = (0, size_of_val(words));
        // SAFETY: the context is current, the size is that of the words, and the reference is ours.
        unsafe {
            gl!(self.gl, glGenBuffers(1, &raw mut name));
            gl!(self.gl, glBindBuffer(ARRAY_BUFFER, name));
            gl!(self.gl, glBufferData(ARRAY_BUFFER, size, words.as_ptr(), STATIC_DRAW));
            let make = |code| cl!(clCreateFromGLBuffer(rig.context.raw(), 0, name, code));
            (name, Buffer::from_raw(create("clCreateFromGLBuffer", make).unwrap(), words.len()))
        }
    }

    fn import(&self, rig: &Rig) -> Buffer<u32> {
        let descriptor = self.vulkan.export(self.goal.memory) as u64;
        let list = [CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR.into(), descriptor, 0];
        let (context, size) = (rig.context.raw(), 4 * MAX_WORDS);
        // SAFETY: the list is terminated, and the new reference is ours.
        unsafe {
            let make = |code| {
                cl!(clCreateBufferWithProperties(context, list.as_ptr(), 0, size, null_mut(), code))
            };
            Buffer::from_raw(create("the import", make).unwrap(), MAX_WORDS)
        }
    }
}

/// An allocation of each kind that the device has.
fn allocate_each_kind(rig: &Rig, size: usize) -> Vec<*mut c_void> {
    let (context, device) = (rig.context.raw(), rig.device.raw());
    let has = |query| rig.device.info::<u64>(query).unwrap() != 0;
    // SAFETY: the properties may be null.
    let kinds: [(_, &dyn Fn(_) -> _); 3] = unsafe {
        [
            (CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL, &|code| {
                call!(rig, clDeviceMemAllocINTEL_t(context, device, null(), size, 0, code))
            }),
            (CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL, &|code| {
                call!(rig, clHostMemAllocINTEL_t(context, null(), size, 0, code))
            }),
            (CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL, &|code| {
                call!(rig, clSharedMemAllocINTEL_t(context, device, null(), size, 0, code))
            }),
        ]
    };
    let offered = kinds.into_iter().filter(|&(query, _)| has(query));
    offered.map(|(_, allocate)| create("the allocation", allocate).unwrap()).collect()
}
