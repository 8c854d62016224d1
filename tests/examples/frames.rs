//! Times a 4K frame's way from OpenGL through a kernel and back: shared, and through the host.
//!
//! It takes the first OpenCL platform and the first EGL device, so it can measure any driver.

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "it calls OpenGL")]
fn main() {
    use std::time::Instant;

    use vkcl_tests::opengl::{Kind, OpenGl, with_acquired};
    use vkcl_tests::sys::*;
    use vkcl_tests::{Image, Rig, cl, create, gl, image_desc};

    const SIZE: [usize; 3] = [3840, 2160, 1];
    const FRAMES: u8 = 20;
    const INVERT: &str = "kernel void k(read_only image2d_t source, write_only image2d_t target) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(target, at, 1.0f - read_imagef(source, at));
    }";
    let (plane, rgba, bytes, [width, height, _]) =
        (0x0DE1, 0x1908, 0x1401, SIZE.map(|it| it as i32));
    let first = Rig::open();
    let context = OpenGl::new(Kind::Egl);
    let rig = context.share(&first);
    let kernel = rig.kernel(INVERT, "");
    let frame = |pattern: Vec<u8>| pattern.repeat(4 * SIZE[0] * SIZE[1] / pattern.len());
    let (original, inverted) = (frame((0..81).collect()), frame((175..=255).rev().collect()));
    let mut host = original.clone();
    // SAFETY: the context is current, and the memory has the size of a frame.
    let download = |texture: u32, to: &mut [u8]| unsafe {
        gl!(context, glBindTexture(plane, texture));
        gl!(context, glGetTexImage(plane, 0, rgba, bytes, to.as_mut_ptr()));
    };
    // SAFETY: likewise.
    let upload = |texture: u32, from: &[u8]| unsafe {
        gl!(context, glBindTexture(plane, texture));
        gl!(context, glTexSubImage2D(plane, 0, 0, 0, width, height, rgba, bytes, from.as_ptr()));
    };
    // SAFETY: the context is current, and the new reference is ours.
    let share = |flags| unsafe {
        let mut texture = 0u32;
        gl!(context, glGenTextures(1, &raw mut texture));
        gl!(context, glBindTexture(plane, texture));
        gl!(context, glTexStorage2D(plane, 1, 0x8058, width, height));
        let image = create("sharing", |code| {
            cl!(clCreateFromGLTexture(rig.context.raw(), flags, plane, 0, texture, code))
        });
        (texture, Image::from_raw(image.unwrap()))
    };
    let [(source, shared_source), (target, shared_target)] =
        [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY].map(share);
    let desc = image_desc(CL_MEM_OBJECT_IMAGE2D, SIZE);
    let own = [(); 2].map(|()| rig.context.image(0, (CL_RGBA, CL_UNORM_INT8), &desc).unwrap());
    let launch = |source: &Image, target: &Image| {
        kernel.set_args(&[source, target]).unwrap();
        rig.queue.launch(&kernel, &SIZE[..2], &[]).unwrap();
    };
    // A frame comes from the GPU, and not from a copy that the driver has kept on the host.
    let (picture, _) = share(CL_MEM_READ_ONLY);
    // SAFETY: the context is current, and the textures are alike.
    let draw = || unsafe {
        gl!(
            context,
            glCopyImageSubData(
                picture, plane, 0, 0, 0, 0, source, plane, 0, 0, 0, 0, width, height, 1
            )
        );
        gl!(context, glFinish());
    };
    let time = |name: &str, frame: &mut dyn FnMut()| {
        upload(picture, &original);
        upload(target, &original);
        let mut times: Vec<_> = (0..FRAMES)
            .map(|_| {
                draw();
                let start = Instant::now();
                frame();
                rig.queue.finish().unwrap();
                // SAFETY: the context is current.
                unsafe { gl!(context, glFinish()) };
                start.elapsed()
            })
            .collect();
        let mut result = original.clone();
        download(target, &mut result);
        assert!(result == inverted, "{name} is wrong");
        times.sort();
        println!("{name}: {:.2?} a frame, the median of {FRAMES}", times[times.len() / 2]);
    };
    let objects = [shared_source.raw(), shared_target.raw()];
    time("shared", &mut || {
        with_acquired(&rig, &objects, || launch(&shared_source, &shared_target))
    });
    time("through the host", &mut || {
        download(source, &mut host);
        rig.queue.write_image(&own[0], [0; 3], SIZE, &host).unwrap();
        launch(&own[0], &own[1]);
        rig.queue.read_image(&own[1], [0; 3], SIZE, &mut host).unwrap();
        upload(target, &host);
    });
}

#[cfg(not(target_os = "linux"))]
fn main() {}
