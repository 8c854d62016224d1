//! Kernels read and write every listed format, and every image type.

use vkcl_tests::sys::*;
use vkcl_tests::{Arg, Info, Kernel, Rig};

use super::calls;
use super::model::*;

/// A kernel over every pixel. `COLOUR` is its entry in a buffer, and `AT` its coordinates.
fn kernel(rig: &Rig, kind: Kind, format: Format, access: &str, body: &str) -> &'static Kernel {
    let (suffix, scalar) = suffix_and_type(format);
    let (name, lanes) = match format.0 {
        CL_DEPTH => (kind.name.replace("_t", "_depth_t"), "x"),
        _ => (kind.name.to_owned(), "xyzw"),
    };
    let source = format!(
        "#define READ read_image{suffix}
         #define WRITE write_image{suffix}
         #define AT at.{}
         #define COLOUR colours[(at.z * {} + at.y) * {} + at.x].{lanes}
         kernel void k({access} {name} image, global {scalar}4 *colours) {{
             int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
             {body}
         }}",
        kind.lanes, kind.size[1], kind.size[0]
    );
    calls::kernel(rig, source)
}

fn colours(picture: &Picture) -> Vec<[u32; 4]> {
    positions(picture.size).map(|at| to_words(picture.format, picture.colour(at))).collect()
}

fn check_colours(picture: &Picture, got: &[[u32; 4]], what: &str) {
    // Half a level of sRGB at its steepest; otherwise 2 ulp.
    let tolerance = if matches!(picture.format.0, CL_sRGBA | CL_sBGRA) { 4e-3 } else { 2e-7 };
    for (at, &got) in positions(picture.size).zip(got) {
        assert_reads(picture.format, got, picture.colour(at), tolerance, what);
    }
}

fn check_read(rig: &Rig, kind: Kind, format: Format) {
    let picture = Picture::new(rig, kind, format, 1);
    let mut got = colours(&Picture::new(rig, kind, format, 2));
    let kernel = kernel(rig, kind, format, "read_only", "COLOUR = READ(image, AT);");
    rig.launch(kernel, &kind.size, &[], &mut [&mut &picture.image, &mut got]);
    check_colours(&picture, &got, kind.name);
}

fn check_write(rig: &Rig, kind: Kind, format: Format) {
    let (mut picture, other) =
        (Picture::new(rig, kind, format, 1), Picture::new(rig, kind, format, 2));
    let kernel = kernel(rig, kind, format, "write_only", "WRITE(image, AT, COLOUR);");
    rig.launch(kernel, &kind.size, &[], &mut [&mut &picture.image, &mut colours(&other)]);
    picture.bytes = other.bytes;
    picture.check(rig, kind.name);
}

fn check_exchange(rig: &Rig, kind: Kind, format: Format) {
    let (mut picture, other) =
        (Picture::new(rig, kind, format, 1), Picture::new(rig, kind, format, 2));
    let body =
        "typeof(READ(image, AT)) old = READ(image, AT); WRITE(image, AT, COLOUR); COLOUR = old;";
    let mut got = colours(&other);
    let kernel = kernel(rig, kind, format, "read_write", body);
    rig.launch(kernel, &kind.size, &[], &mut [&mut &picture.image, &mut got]);
    check_colours(&picture, &got, kind.name);
    picture.bytes = other.bytes;
    picture.check(rig, kind.name);
}

/// Checks every listed format on one image type, and a few on the others.
fn for_formats(flags: cl_mem_flags, whole: Kind, check: fn(&Rig, Kind, Format)) {
    vkcl_tests::run(|rig| {
        for kind in KINDS {
            let listed = rig.context.image_formats(flags, kind.code).unwrap();
            let required = (CL_RGBA, CL_UNORM_INT16);
            assert!(listed.contains(&required), "{}", kind.name);
            let is_wanted = |&format: &Format| match format {
                (CL_RA, CL_SIGNED_INT16) | (CL_DEPTH, CL_FLOAT) | (CL_sBGRA, _) => true,
                _ => kind.code == whole.code || (kind.code == BUFFER.code && format == required),
            };
            listed.into_iter().filter(is_wanted).for_each(|format| check(rig, kind, format));
        }
    });
}

#[test]
fn reads() {
    for_formats(CL_MEM_READ_ONLY, VOLUME, check_read);
}

#[test]
fn writes() {
    for_formats(CL_MEM_WRITE_ONLY, PLANE, check_write);
}

#[test]
fn reads_and_writes_in_one_kernel() {
    for_formats(CL_MEM_KERNEL_READ_AND_WRITE, BUFFER, check_exchange);
}

#[test]
fn every_format_of_a_buffer_image_is_one_of_a_1d_image() {
    vkcl_tests::run(|rig| {
        for flags in [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE] {
            let [buffer, line] =
                [BUFFER, LINE].map(|kind| rig.context.image_formats(flags, kind.code).unwrap());
            assert_eq!(buffer.iter().find(|format| !line.contains(format)), None);
        }
    });
}

#[test]
fn writes_saturate() {
    let cases: [(Format, Colour, &[u8]); 4] = [
        (BYTES, [255.0, 256.0, 4e9, 7.0], &[255, 255, 255, 7]),
        ((CL_RGBA, CL_SIGNED_INT8), [-129.0, 128.0, -2e9, -7.0], &[128, 127, 128, 249]),
        ((CL_RGBA, CL_UNORM_INT8), [-1.0, 2.0, f64::NAN, 0.2], &[0, 255, 0, 51]),
        ((CL_RGB, CL_UNORM_SHORT_565), [9.0, f64::NAN, -1.0, 1.0], &[0, 0xF8]),
    ];
    vkcl_tests::run(|rig| {
        for (format, colour, pixel) in cases {
            let mut picture = Picture::new(rig, LINE, format, 1);
            let kernel = kernel(rig, LINE, format, "write_only", "WRITE(image, AT, COLOUR);");
            let mut colours = vec![to_words(format, colour)];
            rig.launch(kernel, &[1], &[], &mut [&mut &picture.image, &mut colours]);
            picture.set_pixel([0; 3], pixel);
            picture.check(rig, "saturation");
        }
    });
}

#[test]
fn writes_outside_are_dropped() {
    vkcl_tests::run(|rig| {
        for kind in KINDS {
            let picture = Picture::new(rig, kind, BYTES, 1);
            let body = "at.x = at.x & 1 ? -at.x : at.x + 13 << at.x; WRITE(image, AT, *colours);";
            let kernel = kernel(rig, kind, BYTES, "write_only", body);
            rig.launch(kernel, &kind.size, &[], &mut [&mut &picture.image, &mut vec![[9u32; 4]]]);
            picture.check(rig, kind.name);
        }
    });
}

#[test]
fn a_work_item_sees_its_own_write_after_a_fence() {
    vkcl_tests::run(|rig| {
        let (picture, other) =
            (Picture::new(rig, PLANE, BYTES, 1), Picture::new(rig, PLANE, BYTES, 2));
        let body = "uint4 old = READ(image, AT);
            WRITE(image, AT, COLOUR);
            atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
            COLOUR = READ(image, AT) + (old >> 8);";
        let mut got = colours(&other);
        let kernel = kernel(rig, PLANE, BYTES, "read_write", body);
        rig.launch(kernel, &PLANE.size, &[], &mut [&mut &picture.image, &mut got]);
        assert_eq!(got, colours(&other));
    });
}

#[test]
fn a_kernel_may_have_as_many_images_as_the_device_reports() {
    vkcl_tests::run(|rig| {
        let limit = |name| rig.device.info::<u32>(name).unwrap() as usize;
        let (reads, writes) =
            (limit(CL_DEVICE_MAX_READ_IMAGE_ARGS), limit(CL_DEVICE_MAX_WRITE_IMAGE_ARGS));
        // A device may have no room for more images in all than it can read.
        for (reads, writes) in [(reads - 1, 1), (1, writes)] {
            let params = (0..reads + writes)
                .map(|i| format!("{} image1d_t i{i}", if i < reads { "" } else { "write_only" }));
            let body = (0..reads + writes).map(|i| match i < reads {
                true => format!("sum ^= read_imageui(i{i}, x);"),
                false => format!("write_imageui(i{i}, x, sum);"),
            });
            let source = format!(
                "kernel void k({}) {{ int x = get_global_id(0); uint4 sum = 0; {} }}",
                params.collect::<Vec<_>>().join(", "),
                body.collect::<String>()
            );
            let kernel = rig.kernel(source, "");
            let picture = |seed| Picture::new(rig, LINE, BYTES, seed as u64);
            let mut pictures: Vec<_> = (0..reads + writes).map(picture).collect();
            let images: Vec<_> = pictures.iter().map(|p| &p.image as &dyn Arg).collect();
            kernel.set_args(&images).unwrap();
            rig.queue.launch(&kernel, &LINE.size, &[]).unwrap();
            let (read, written) = pictures.split_at_mut(reads);
            let byte = |i: usize| read.iter().fold(0, |sum, picture| sum ^ picture.bytes[i]);
            for picture in written {
                picture.bytes = (0..picture.bytes.len()).map(byte).collect();
                picture.check(rig, "one of many");
            }
        }
    });
}

#[test]
fn queries() {
    let source = "kernel void k(image3d_t volume, write_only image2d_array_t planes,
                                image1d_array_t lines, global int4 *out) {
        out[0] = get_image_dim(volume);
        out[1] = (int4)(get_image_dim(planes), (int)get_image_array_size(planes), get_image_depth(volume));
        out[2] = (int4)((int)get_image_array_size(lines), get_image_height(planes),
                        get_image_channel_order(lines), get_image_channel_data_type(lines));
    }";
    vkcl_tests::run(|rig| {
        let [a, b, c] =
            [VOLUME, PLANES, LINES].map(|kind| Picture::new(rig, kind, (CL_RA, CL_FLOAT), 1));
        let mut out = vec![[0u32; 4]; 3];
        rig.run(source, &[1], &mut [&mut &a.image, &mut &b.image, &mut &c.image, &mut out]);
        assert_eq!(out, [[13, 7, 5, 0], [13, 7, 4, 5], [6, 7, CL_RA, CL_FLOAT]]);
    });
}
