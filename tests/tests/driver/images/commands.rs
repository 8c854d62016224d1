//! Reads, writes, copies, fills and maps.

use std::ptr::{null, null_mut};

use vkcl_tests::sys::*;
use vkcl_tests::{Info, cl};

use super::calls;
use super::model::*;

/// An origin and a region that keep off the edges, on the axes that both sizes have.
fn inner(a: Triple, b: Triple) -> (Triple, Triple) {
    let common: Triple = std::array::from_fn(|axis| a[axis].min(b[axis]));
    (common.map(|size| size / 4), common.map(|size| size.div_ceil(2)))
}

/// The origin of a region that touches the far corner.
fn last(size: Triple, region: Triple) -> Triple {
    std::array::from_fn(|axis| size[axis] - region[axis])
}

#[test]
fn reads_with_pitches_leave_the_gaps_alone() {
    vkcl_tests::run(|rig| {
        for kind in KINDS {
            let picture = Picture::new(rig, kind, BYTES, 1);
            let (origin, region) = inner(kind.size, kind.size);
            let has_slices = kind.size[2] > 1 || kind.code == LINES.code;
            let (row, slice) = (31, if has_slices { 150 } else { 0 });
            let (mut got, mut want) = (vec![0xA5u8; 600], vec![0xA5u8; 600]);
            for at @ [x, y, z] in positions(region) {
                let offset =
                    x * 4 + y * if kind.code == LINES.code { slice } else { row } + z * slice;
                want[offset..][..4].copy_from_slice(picture.pixel(add(origin, at)));
            }
            let (queue, image, host) =
                (rig.queue.raw(), picture.image.raw(), got.as_mut_ptr().cast());
            let (origin, region) = (origin.as_ptr(), region.as_ptr());
            // SAFETY: `got` has room for the region at these pitches, and the call blocks.
            let status = unsafe {
                cl!(clEnqueueReadImage(
                    queue,
                    image,
                    CL_TRUE,
                    origin,
                    region,
                    row,
                    slice,
                    host,
                    0,
                    null(),
                    null_mut()
                ))
            };
            assert_eq!((status, got), (CL_SUCCESS, want), "{}", kind.name);
        }
    });
}

#[test]
fn info_follows_the_type() {
    let names = [CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE, CL_IMAGE_SLICE_PITCH];
    let answers = [[0; 4], [0; 4], [0, 0, 6, 52], [7, 0, 0, 0], [7, 0, 4, 364], [7, 5, 0, 364]];
    vkcl_tests::run(|rig| {
        for (kind, want) in KINDS.into_iter().zip(answers) {
            let Picture { image, bytes, .. } = Picture::new(rig, kind, BYTES, 1);
            assert_eq!(names.map(|name| image.info::<usize>(name).unwrap()), want, "{}", kind.name);
            assert_eq!(image.info(CL_IMAGE_ROW_PITCH), Ok(52usize));
            assert_eq!(image.info(CL_IMAGE_FORMAT), Ok([BYTES.0, BYTES.1]));
            assert_eq!(
                image.info::<usize>(CL_IMAGE_BUFFER).unwrap() != 0,
                kind.code == BUFFER.code
            );
            assert_eq!((*image).info(CL_MEM_SIZE), Ok(bytes.len()));
        }
    });
}

#[test]
fn copies_between_any_two_types() {
    vkcl_tests::run(|rig| {
        for (from, to) in KINDS.into_iter().flat_map(|from| KINDS.map(|to| (from, to))) {
            let format = (CL_RG, CL_UNORM_INT8);
            let (source, mut target) =
                (Picture::new(rig, from, format, 1), Picture::new(rig, to, format, 2));
            let (origin, region) = inner(from.size, to.size);
            let place = last(to.size, region);
            calls::copy(rig, (&source.image, origin), (&target.image, place), region).unwrap();
            positions(region)
                .for_each(|at| target.set_pixel(add(place, at), source.pixel(add(origin, at))));
            target.check(rig, &format!("{} to {}", from.name, to.name));
        }
    });
}

#[test]
fn copies_within_one_image() {
    vkcl_tests::run(|rig| {
        for kind in KINDS {
            let (mut picture, before) =
                (Picture::new(rig, kind, BYTES, 1), Picture::new(rig, kind, BYTES, 1));
            let (place, region) = ([6, 0, 0], [6, kind.size[1], kind.size[2]]);
            calls::copy(rig, (&picture.image, [0; 3]), (&picture.image, place), region).unwrap();
            positions(region).for_each(|at| picture.set_pixel(add(place, at), before.pixel(at)));
            picture.check(rig, kind.name);
        }
    });
}

#[test]
fn copies_through_a_buffer_at_any_offset() {
    vkcl_tests::run(|rig| {
        for (kind, offset) in KINDS.into_iter().flat_map(|kind| [(kind, 32), (kind, 5)]) {
            let format = (CL_RGBA, CL_UNSIGNED_INT32);
            let (source, mut target) =
                (Picture::new(rig, kind, format, 1), Picture::new(rig, kind, format, 2));
            let (origin, region) = inner(kind.size, kind.size);
            let want = [vec![7; offset], source.packed(origin, region), vec![7; 3]].concat();
            let buffer = rig.buffer(&vec![7u8; want.len()]);
            calls::to_buffer(rig, (&source.image, origin), (&buffer, offset), region).unwrap();
            calls::from_buffer(rig, (&buffer, offset), (&target.image, [0; 3]), region).unwrap();
            assert_eq!(rig.read(&buffer), want, "{} at {offset}", kind.name);
            positions(region).for_each(|at| target.set_pixel(at, source.pixel(add(origin, at))));
            target.check(rig, kind.name);
        }
    });
}

#[test]
fn fills_parts_and_wholes_of_every_format() {
    vkcl_tests::run(|rig| {
        for kind in KINDS {
            for format in rig.context.image_formats(CL_MEM_READ_ONLY, kind.code).unwrap() {
                let mut picture = Picture::new(rig, kind, format, 1);
                for (origin, region) in [inner(kind.size, kind.size), ([0; 3], kind.size)] {
                    let sample = [12 - origin[0] / 3, 0, 0];
                    let (pixel, colour) = (picture.pixel(sample).to_vec(), picture.colour(sample));
                    calls::fill(rig, &picture.image, to_words(format, colour), origin, region)
                        .unwrap();
                    positions(region).for_each(|at| picture.set_pixel(add(origin, at), &pixel));
                    picture.check(rig, kind.name);
                }
            }
        }
    });
}

#[test]
fn regions_larger_than_the_drivers_temporary_memory() {
    vkcl_tests::run(|rig| {
        let (size, format) = ([1100, 1000, 1], (CL_RGBA, CL_UNSIGNED_INT32));
        let desc = vkcl_tests::image_desc(PLANE.code, size);
        let image = rig.context.image(CL_MEM_READ_WRITE, format, &desc).unwrap();
        let mut want = vec![[1u32; 4]; 1100 * 1000];
        rig.queue.write_image(&image, [0; 3], size, &want).unwrap();
        calls::fill(rig, &image, [5, 6, 7, 8], [1, 0, 0], [1099, 999, 1]).unwrap();
        want.chunks_mut(1100).take(999).for_each(|row| row[1..].fill([5, 6, 7, 8]));
        let buffer = rig.context.empty_buffer::<u32>(0, want.len() * 4 + 1).unwrap();
        calls::to_buffer(rig, (&image, [0; 3]), (&buffer, 4), size).unwrap();
        assert!(rig.read(&buffer)[1..] == *want.as_flattened());
    });
}

#[test]
fn neighbouring_maps_keep_both_changes() {
    vkcl_tests::run(|rig| {
        for kind in KINDS {
            let mut picture = Picture::new(rig, kind, BYTES, 1);
            let region = [4, kind.size[1], kind.size[2]];
            let mut addresses = Vec::new();
            for origin in [[1, 0, 0], [5, 0, 0]] {
                let (image, flags) = (picture.image.raw(), CL_MAP_READ | CL_MAP_WRITE);
                let (address, row, slice) = calls::map(rig, image, flags, origin, region).unwrap();
                let row = if kind.code == LINES.code { slice } else { row };
                for at @ [x, y, z] in positions(region) {
                    // SAFETY: the pixel lies in the mapped region.
                    let pixel =
                        unsafe { &mut *address.add(x * 4 + y * row + z * slice).cast::<[u8; 4]>() };
                    assert_eq!(pixel, picture.pixel(add(origin, at)), "{}", kind.name);
                    pixel.reverse();
                    picture.set_pixel(add(origin, at), pixel);
                }
                addresses.push(address);
            }
            assert_eq!((*picture.image).info(CL_MEM_MAP_COUNT), Ok(2u32));
            addresses
                .into_iter()
                .for_each(|address| calls::unmap(rig, &picture.image, address).unwrap());
            picture.check(rig, kind.name);
        }
    });
}
