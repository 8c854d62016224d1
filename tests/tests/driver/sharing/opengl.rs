use std::ptr::{null, null_mut};

use vkcl_tests::opengl::{Kind, OpenGl, library, with_acquired};
use vkcl_tests::sys::*;
use vkcl_tests::{Buffer, Case, Image, Info, Rig, check, cl, create, run};

const ARRAY_BUFFER: u32 = 0x8892;
const TEXTURE_2D: u32 = 0x0DE1;
const TEXTURE_3D: u32 = 0x806F;
const RENDERBUFFER: u32 = 0x8D41;
const FRAMEBUFFER: u32 = 0x8D40;
const COLOR_ATTACHMENT0: u32 = 0x8CE0;
const RGBA: u32 = 0x1908;
const RGBA8: u32 = 0x8058;
const UNSIGNED_BYTE: u32 = 0x1401;
const PACK_ALIGNMENT: u32 = 0x0D05;

/// The application's side. Each object is left bound.
struct Application {
    gl: OpenGl,
    rig: Rig,
}

impl Application {
    fn new(rig: &Rig, kind: Kind) -> Self {
        let gl = OpenGl::new(kind);
        Self { rig: gl.share(rig), gl }
    }

    fn buffer(&self, data: &[u32]) -> u32 {
        let mut name = 0;
        // SAFETY: the context is current, and the size is that of the data.
        unsafe {
            gl!(self.gl, glGenBuffers(1, &raw mut name));
            gl!(self.gl, glBindBuffer(ARRAY_BUFFER, name));
            gl!(self.gl, glBufferData(ARRAY_BUFFER, size_of_val(data), data.as_ptr(), 0x88E4));
        }
        name
    }

    fn read_buffer<const N: usize>(&self) -> [u32; N] {
        // SAFETY: the context is current, and the buffer has this size.
        unsafe {
            let words =
                *gl!(self.gl, glMapBufferRange(ARRAY_BUFFER, 0usize, 4 * N, 1) -> *const [u32; N]);
            gl!(self.gl, glUnmapBuffer(ARRAY_BUFFER) -> u8);
            words
        }
    }

    /// A 2D texture with a level for each square of pixels.
    fn texture(&self, internal_format: u32, levels: &[&[u32]]) -> u32 {
        let mut name = 0;
        // SAFETY: the context is current, and each level has its size.
        unsafe {
            gl!(self.gl, glGenTextures(1, &raw mut name));
            gl!(self.gl, glBindTexture(TEXTURE_2D, name));
            for (level, pixels) in (0..).zip(levels) {
                let side = pixels.len().isqrt() as i32;
                gl!(
                    self.gl,
                    glTexImage2D(
                        TEXTURE_2D,
                        level,
                        internal_format,
                        side,
                        side,
                        0,
                        RGBA,
                        UNSIGNED_BYTE,
                        pixels.as_ptr()
                    )
                );
            }
        }
        name
    }

    /// The square of pixels that `attach` gives a new framebuffer.
    fn read_pixels<const N: usize>(&self, attach: impl FnOnce()) -> [u32; N] {
        let (mut name, mut pixels, side) = (0u32, [0; N], N.isqrt() as i32);
        // SAFETY: the context is current, and there is room for the pixels.
        unsafe {
            gl!(self.gl, glGenFramebuffers(1, &raw mut name));
            gl!(self.gl, glBindFramebuffer(FRAMEBUFFER, name));
            attach();
            gl!(self.gl, glReadPixels(0, 0, side, side, RGBA, UNSIGNED_BYTE, pixels.as_mut_ptr()));
        }
        pixels
    }

    fn read_texture<const N: usize>(&self, name: u32, level: i32) -> [u32; N] {
        // SAFETY: the context is current.
        self.read_pixels(|| unsafe {
            gl!(
                self.gl,
                glFramebufferTexture2D(FRAMEBUFFER, COLOR_ATTACHMENT0, TEXTURE_2D, name, level)
            )
        })
    }

    fn share_buffer(&self, name: u32, length: usize) -> Result<Buffer<u32>, cl_int> {
        // SAFETY: the new reference is ours.
        unsafe {
            let made = create("", |code| {
                cl!(clCreateFromGLBuffer(self.rig.context.raw(), CL_MEM_READ_WRITE, name, code))
            });
            made.map(|handle| Buffer::from_raw(handle, length)).map_err(|error| error.code)
        }
    }

    fn share_texture(&self, target: u32, level: i32, name: u32) -> Result<Image, cl_int> {
        // SAFETY: the new reference is ours.
        unsafe {
            let made = create("", |code| {
                cl!(clCreateFromGLTexture(
                    self.rig.context.raw(),
                    CL_MEM_READ_WRITE,
                    target,
                    level,
                    name,
                    code
                ))
            });
            made.map(|handle| Image::from_raw(handle)).map_err(|error| error.code)
        }
    }

    /// What sharing must leave alone: the context, the error flag, some bindings and a setting.
    fn state(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        // SAFETY: the context is current, and each answer is one integer.
        unsafe {
            let integers = [0x8894, 0x8069, 0x8CA6, 0x88ED, 0x88EF, PACK_ALIGNMENT].map(|name| {
                let mut value = 0;
                gl!(self.gl, glGetIntegerv(name, &raw mut value));
                value
            });
            (self.gl.current(), gl!(self.gl, glGetError() -> u32), integers)
        }
    }

    fn invert(&self, image: &Image, side: usize) {
        let source = "kernel void k(read_write image2d_t image) {
            int2 at = (int2)(get_global_id(0), get_global_id(1));
            write_imagef(image, at, 1.0f - read_imagef(image, at));
        }";
        self.rig.launch(
            &self.rig.kernel(source, "-cl-std=CL3.0"),
            &[side, side],
            &[],
            &mut [&mut { image }],
        );
    }
}

const PIXELS: [u32; 4] = [0x1122_3344, 0xFF00_FF00, 0x0102_0304, 0x8090_A0B0];

fn objects_go_there_and_back(rig: &Rig, kind: Kind) {
    let app = Application::new(rig, kind);
    let (vertices, texture, mut renderbuffer) =
        (app.buffer(&[1, 2, 3]), app.texture(RGBA, &[&PIXELS]), 0u32);
    // SAFETY: the context is current.
    let attach = |name: u32| unsafe {
        gl!(app.gl, glFramebufferRenderbuffer(FRAMEBUFFER, COLOR_ATTACHMENT0, RENDERBUFFER, name))
    };
    // SAFETY: the context is current, and the new reference is ours.
    let surface = unsafe {
        gl!(app.gl, glPixelStorei(PACK_ALIGNMENT, 8));
        gl!(app.gl, glGenRenderbuffers(1, &raw mut renderbuffer));
        gl!(app.gl, glBindRenderbuffer(RENDERBUFFER, renderbuffer));
        gl!(app.gl, glRenderbufferStorage(RENDERBUFFER, RGBA8, 2, 2));
        app.read_pixels::<4>(|| attach(renderbuffer));
        gl!(app.gl, glClearColor(1f32, 0f32, 0f32, 1f32));
        gl!(app.gl, glClear(0x4000));
        let made = create("", |code| {
            cl!(clCreateFromGLRenderbuffer(
                app.rig.context.raw(),
                CL_MEM_READ_WRITE,
                renderbuffer,
                code
            ))
        });
        Image::from_raw(made.unwrap())
    };
    let before = app.state();
    let (buffer, image) = (
        app.share_buffer(vertices, 3).unwrap(),
        app.share_texture(TEXTURE_2D, 0, texture).unwrap(),
    );
    let objects = [buffer.raw(), image.raw(), surface.raw()];
    with_acquired(&app.rig, &objects, || {
        app.rig.run(
            "kernel void k(global uint *p) { p[get_global_id(0)] *= 5; }",
            &[2],
            &mut [&mut &buffer],
        );
        app.invert(&image, 2);
        app.invert(&surface, 1);
    });
    assert_eq!(app.state(), before);
    assert_eq!(app.read_buffer(), [5, 10, 3]);
    assert_eq!(app.read_texture(texture, 0), PIXELS.map(|pixel| !pixel));
    assert_eq!(
        app.read_pixels(|| attach(renderbuffer)),
        [0x00FF_FF00, 0xFF00_00FF, 0xFF00_00FF, 0xFF00_00FF]
    );

    // SAFETY: the context is current, and the size is that of the data.
    unsafe { gl!(app.gl, glBufferSubData(ARRAY_BUFFER, 4usize, 4usize, &77u32)) };
    assert_eq!(with_acquired(&app.rig, &objects, || app.rig.read(&buffer)), [5, 77, 3]);
    with_acquired(&app.rig, &objects, || {
        app.rig.queue.with_mapped(&buffer, |words| words[2] = 9).unwrap()
    });
    assert_eq!(app.read_buffer(), [5, 77, 9]);
}

#[test]
fn buffers_textures_and_renderbuffers_are_shared_and_the_state_is_kept() {
    for kind in [Kind::Egl, Kind::Embedded, Kind::Glx] {
        run(|rig| objects_go_there_and_back(rig, kind));
    }
    let through_the_host = Case::default().env("VKCL_DISABLE", "memory_export,unified_memory");
    through_the_host.run(|rig| objects_go_there_and_back(rig, Kind::Egl));
}

#[test]
fn with_one_driver_for_both_nothing_passes_through_the_host() {
    let output = Case::default().env("VKCL_LOG", "info").run(|rig| {
        let (app, mut uuid) = (Application::new(rig, Kind::Egl), [0u8; 16]);
        // SAFETY: the context is current, and the answer has 16 bytes.
        unsafe { gl!(app.gl, glGetUnsignedBytei_vEXT(0x9597, 0, uuid.as_mut_ptr())) };
        if rig.device.bytes(CL_DEVICE_UUID_KHR).unwrap() != uuid
            || !rig.has("cl_khr_external_memory")
        {
            vkcl_tests::skip("OpenGL has another driver");
        }
        app.share_buffer(app.buffer(&[1]), 1).unwrap();
    });
    assert!(output.skipped || output.stderr.contains("4 bytes is copied in the device's memory"));
}

#[test]
fn one_mip_level_or_all_are_shared() {
    run(|rig| {
        let app = Application::new(rig, Kind::Egl);
        let texture = app.texture(RGBA8, &[&[7; 16], &PIXELS, &[9]]);
        let second = app.share_texture(TEXTURE_2D, 1, texture).unwrap();
        with_acquired(&app.rig, &[second.raw()], || app.invert(&second, 2));
        let all = app.share_texture(TEXTURE_2D, -1, texture).unwrap();
        assert_eq!(all.info::<u32>(CL_IMAGE_NUM_MIP_LEVELS), Ok(3));
        with_acquired(&app.rig, &[all.raw()], || {
            let mut pixels = [0u32; 4];
            app.rig.queue.read_image(&all, [0, 0, 1], [2, 2, 1], &mut pixels).unwrap();
            assert_eq!(pixels, PIXELS.map(|pixel| !pixel));
            app.rig.queue.write_image(&all, [0, 0, 2], [1; 3], &[11u32]).unwrap();
        });
        assert_eq!((app.read_texture(texture, 0), app.read_texture(texture, 2)), ([7; 16], [11]));
    });
}

#[test]
fn what_cannot_be_shared_gets_its_error() {
    for kind in [Kind::Egl, Kind::Glx] {
        run(|rig| {
            let app = Application::new(rig, kind);
            let stray = app.gl.opencl_context(rig.platform, rig.device, 0x1234).unwrap_err();
            assert_eq!(stray.code, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
            let (texture, empty, luminance) =
                (app.texture(RGBA8, &[&PIXELS]), app.buffer(&[]), app.texture(0x1909, &[&PIXELS]));
            let before = app.state();
            assert_eq!(
                [empty, 99].map(|name| app.share_buffer(name, 0).err()),
                [Some(CL_INVALID_GL_OBJECT); 2]
            );
            for (target, level, name, code) in [
                (TEXTURE_2D, 0, 99, CL_INVALID_GL_OBJECT),
                (TEXTURE_3D, 0, texture, CL_INVALID_GL_OBJECT),
                (TEXTURE_2D, 1, texture, CL_INVALID_GL_OBJECT),
                (TEXTURE_2D, 5000, texture, CL_INVALID_MIP_LEVEL),
                (RENDERBUFFER, 0, texture, CL_INVALID_VALUE),
                (TEXTURE_2D, 0, luminance, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR),
            ] {
                assert_eq!(app.share_texture(target, level, name).err(), Some(code));
            }
            assert_eq!(app.state(), before);

            let (image, own) =
                (app.share_texture(TEXTURE_2D, 0, texture).unwrap(), app.rig.buffer(&[0]));
            // SAFETY: each list has one object.
            unsafe {
                let acquire = |rig: &Rig, mem| {
                    cl!(clEnqueueAcquireGLObjects(rig.queue.raw(), 1, &mem, 0, null(), null_mut()))
                };
                assert_eq!(acquire(&app.rig, own.raw()), CL_INVALID_GL_OBJECT);
                assert_eq!(acquire(rig, image.raw()), CL_INVALID_CONTEXT);
                gl!(app.gl, glDeleteTextures(1, &texture));
                assert_eq!(acquire(&app.rig, image.raw()), CL_INVALID_GL_OBJECT);
            }
        });
    }
}

#[test]
fn a_fence_becomes_an_event() {
    run(|rig| {
        let app = Application::new(rig, Kind::Egl);
        let (context, queue) = (app.rig.context.raw(), app.rig.queue.raw());
        // SAFETY: the context is current, and each list has one entry.
        unsafe {
            let link = |sync| {
                create("", |code| call!(rig, clCreateEventFromGLsyncKHR_t(context, sync, code)))
            };
            assert_eq!(link(0x1234 as cl_GLsync).unwrap_err().code, CL_INVALID_GL_OBJECT);
            let event = vkcl_tests::Event::from_raw(
                link(gl!(app.gl, glFenceSync(0x9117, 0) -> cl_GLsync)).unwrap(),
            );
            assert_eq!(event.info(CL_EVENT_COMMAND_TYPE), Ok(CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR));
            assert_eq!(
                cl!(clEnqueueAcquireGLObjects(queue, 0, null(), 1, &event.raw(), null_mut())),
                0
            );
            assert_eq!(app.rig.queue.marker(&[&event]).unwrap_err().code, CL_INVALID_EVENT);
        }
    });
}

#[test]
fn objects_may_be_released_after_the_display_has_been_closed() {
    for kind in [Kind::Egl, Kind::Glx] {
        run(|rig| {
            let app = Application::new(rig, kind);
            let (buffer, display) =
                (app.share_buffer(app.buffer(&[1]), 1).unwrap(), app.gl.display);
            // SAFETY: the application makes no further use of the display.
            let code = unsafe {
                if kind == Kind::Glx {
                    gl!(app.gl, glXMakeContextCurrent(display, 0usize, 0usize, 0usize) -> i32);
                    gl!(library("libX11.so.6"), XCloseDisplay(display) -> i32);
                } else {
                    gl!(app.gl, eglMakeCurrent(display, 0usize, 0usize, 0usize) -> u32);
                    gl!(app.gl, eglTerminate(display) -> u32);
                }
                cl!(clEnqueueAcquireGLObjects(
                    app.rig.queue.raw(),
                    1,
                    &buffer.raw(),
                    0,
                    null(),
                    null_mut()
                ))
            };
            assert_eq!(code, CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR);
        });
    }
}

#[test]
fn a_shared_buffer_survives_faults() {
    crate::faults::survives(Case::default, |rig| {
        let gl = OpenGl::new(Kind::Egl);
        let (&Rig { platform, device, .. }, handle) = (rig, gl.context);
        let context = gl.opencl_context(platform, device, handle)?;
        let rig = Rig { queue: context.queue(device, 0)?, context, device, platform };
        let app = Application { gl, rig };
        let buffer = match app.share_buffer(app.buffer(&[1, 2]), 2) {
            Ok(buffer) => buffer,
            Err(code) => return check("the sharing", code),
        };
        let source = "kernel void k(global uint *p) { p[0] += p[1]; }";
        let kernel = app.rig.context.build(source, "")?.kernel("k")?;
        kernel.set_args(&[&buffer])?;
        let (queue, mem) = (app.rig.queue.raw(), buffer.raw());
        // SAFETY: the list has one object.
        unsafe {
            check(
                "acquiring",
                cl!(clEnqueueAcquireGLObjects(queue, 1, &mem, 0, null(), null_mut())),
            )?;
            app.rig.queue.launch(&kernel, &[1], &[])?;
            check(
                "releasing",
                cl!(clEnqueueReleaseGLObjects(queue, 1, &mem, 0, null(), null_mut())),
            )?;
        }
        app.rig.queue.finish()?;
        assert_eq!(app.read_buffer(), [3, 2]);
        Ok(())
    });
}
