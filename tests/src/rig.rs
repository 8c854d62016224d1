//! A context and a queue, with shorthands that panic on any error.

use vkcl_client::sys::*;
use vkcl_client::{
    Arg, Buffer, Context, Device, Image, Kernel, Local, Mem, Platform, Pod, Program, Queue, Result,
    Sampler, check,
};

use crate::call;

/// The first device of the first platform, ready for use.
pub struct Rig {
    /// An in-order queue.
    pub queue: Queue,
    /// A context of the device alone.
    pub context: Context,
    /// The device.
    pub device: Device,
    /// Its platform.
    pub platform: Platform,
}

impl Rig {
    /// Makes a new context and queue. Call it only inside a case.
    pub fn open() -> Self {
        let platform = *Platform::all().unwrap().first().expect("the loader accepts the library");
        let device = *platform.devices().unwrap().first().expect("there is a usable Vulkan device");
        let context = Context::new(&[device]).unwrap();
        Self { queue: context.queue(device, 0).unwrap(), context, device, platform }
    }

    /// Whether the device has an extension or an OpenCL C feature.
    pub fn has(&self, name: &str) -> bool {
        self.device.has(name)
    }

    /// [Skips](crate::skip) the case unless the device has all these extensions and features.
    pub fn require(&self, names: &[&str]) {
        if let Some(name) = names.iter().find(|name| !self.has(name)) {
            crate::skip(&format!("the device lacks {name}"));
        }
    }

    /// A buffer that holds a copy of `data`.
    #[track_caller]
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Buffer<T> {
        self.context.buffer(data).unwrap()
    }

    /// The contents of a buffer.
    #[track_caller]
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Vec<T> {
        self.queue.read(buffer).unwrap()
    }

    /// A built program.
    #[track_caller]
    pub fn build(&self, source: impl AsRef<[u8]>, options: &str) -> Program {
        let compiler = std::env::var_os("TEST_VIA_SPIRV");
        match self.context.build_via(compiler.as_ref().map(AsRef::as_ref), source.as_ref(), options)
        {
            Ok(program) => program,
            Err(error) => panic!("{error}"),
        }
    }

    /// The log of a build that must fail.
    #[track_caller]
    pub fn build_failure(&self, source: impl AsRef<[u8]>, options: &str) -> String {
        let program = self.context.program(source).unwrap();
        let error = program.build(options).expect_err("the build should fail");
        assert_eq!(error.code, CL_BUILD_PROGRAM_FAILURE, "{error}");
        program.log().unwrap()
    }

    /// The kernel `k` of a source.
    #[track_caller]
    pub fn kernel(&self, source: impl AsRef<[u8]>, options: &str) -> Kernel {
        self.build(source, options).kernel("k").unwrap()
    }

    /// Passes a pointer to unified shared memory.
    #[expect(unsafe_code, reason = "unified shared memory has only a C interface")]
    pub fn set_pointer<T>(&self, kernel: &Kernel, index: u32, pointer: *const T) -> Result {
        let (kernel, pointer) = (kernel.raw(), pointer.cast());
        // SAFETY: any pointer may be an argument.
        let code = unsafe { call!(self, clSetKernelArgMemPointerINTEL_t(kernel, index, pointer)) };
        check("the argument", code)
    }

    /// Builds the kernel `k` of a source with no options, and runs it as [`Rig::launch`] does.
    #[track_caller]
    pub fn run(&self, source: impl AsRef<[u8]>, global: &[usize], params: &mut [&mut dyn Param]) {
        self.launch(&self.kernel(source, ""), global, &[], params);
    }

    /// Runs a kernel to its end. Each `Vec` is passed as a buffer and updated in place. An empty
    /// `local` leaves the choice to the driver.
    #[track_caller]
    pub fn launch(
        &self,
        kernel: &Kernel,
        global: &[usize],
        local: &[usize],
        params: &mut [&mut dyn Param],
    ) {
        let copies: Vec<_> =
            (0..).zip(&*params).map(|(index, param)| param.pass(self, kernel, index)).collect();
        self.queue.launch_after(&[], kernel, &[], global, local).unwrap().wait().unwrap();
        for (param, copy) in params.iter_mut().zip(copies) {
            if let Some(copy) = copy {
                self.queue.read_into(&copy, 0, param.contents()).unwrap();
            }
        }
    }
}

/// What [`Rig::launch`] can pass to a kernel.
pub trait Param {
    /// Sets the argument, and returns the buffer that it made for it, if any.
    fn pass(&self, rig: &Rig, kernel: &Kernel, index: u32) -> Option<Buffer<u8>>;

    /// Where that buffer is read back to.
    fn contents(&mut self) -> &mut [u8] {
        &mut []
    }
}

impl<T: Pod> Param for Vec<T> {
    fn pass(&self, rig: &Rig, kernel: &Kernel, index: u32) -> Option<Buffer<u8>> {
        let buffer = rig.buffer(vkcl_client::bytemuck::cast_slice(self));
        buffer.set(kernel, index).unwrap();
        Some(buffer)
    }

    fn contents(&mut self) -> &mut [u8] {
        vkcl_client::bytemuck::cast_slice_mut(self)
    }
}

macro_rules! as_they_are {
    ($([$($generics:tt)*] $type:ty),*) => {$(
        impl<$($generics)*> Param for $type {
            fn pass(&self, _: &Rig, kernel: &Kernel, index: u32) -> Option<Buffer<u8>> {
                self.set(kernel, index).unwrap();
                None
            }
        }
    )*};
}

as_they_are! {
    [] i8, [] u8, [] i16, [] u16, [] i32, [] u32, [] i64, [] u64, [] f32, [] f64,
    [T: Pod, const N: usize] [T; N],
    [] Local, [T] Buffer<T>, [] Mem, [] Image, [] Sampler,
    [T] &Buffer<T>, [] &Mem, [] &Image, [] &Sampler
}
