//! `cl_intel_subgroups` and its kin.

use vkcl_tests::sys::*;
use vkcl_tests::{Info, image_desc, run};

#[test]
fn shifts_take_from_two_values_and_blocks_are_rows() {
    let source = "__attribute__((intel_reqd_sub_group_size(SIZE)))
    kernel void k(global const uint *in, global uint *out) {
        local ushort small[2 * SIZE];
        // Only the first work-item's pointer counts.
        uint2 x = intel_sub_group_block_read2(in + get_local_id(0));
        intel_sub_group_block_write_us2(small, convert_ushort2(x));
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        uint4 result = (uint4)(intel_sub_group_shuffle_down(x.s0, x.s1, 3),
            intel_sub_group_shuffle_up(x, x.s10, 2).s0, intel_sub_group_shuffle_xor(x, 1).s1,
            small[2 * get_sub_group_local_id()]);
        intel_sub_group_block_write4(out, result);
    }";
    run(|rig| {
        rig.require(&["cl_intel_subgroups"]);
        for size in rig.device.list::<usize>(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap() {
            let (mut input, mut out) = (Vec::from_iter(0..2 * size as u32), vec![0u32; 4 * size]);
            let kernel = rig.kernel(source, &format!("-DSIZE={size}"));
            rig.launch(&kernel, &[size], &[size], &mut [&mut input, &mut out]);
            let ids = 0..size as u32;
            let rows: [&dyn Fn(u32) -> u32; 4] =
                [&|id| id + 3, &|id| ids.end + id - 2, &|id| ids.end + (id ^ 1), &|id| 2 * id];
            assert_eq!(out, Vec::from_iter(rows.iter().flat_map(|row| ids.clone().map(row))));
        }
    });
}

#[test]
fn a_shuffle_in_a_branch_reads_work_items_that_did_not_take_it() {
    let source = "__attribute__((intel_reqd_sub_group_size(SIZE)))
    kernel void k(global uint *io, global uint *taps) {
        uint id = get_local_id(0), weight = io[id], sum = 0;
        for (uint i = 0, count = *taps; i < count; i++)
            if (id > 2 * i + 1) sum += taps[0] * intel_sub_group_shuffle(weight, 2 * i + 1);
        io[id] = sum;
    }";
    run(|rig| {
        rig.require(&["cl_intel_subgroups"]);
        for size in rig.device.list::<usize>(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap() {
            let mut io = Vec::from_iter(100..100 + size as u32);
            let kernel = rig.kernel(source, &format!("-DSIZE={size}"));
            rig.launch(&kernel, &[size], &[size], &mut [&mut io, &mut vec![3u32]]);
            let sum = |id| [1, 3, 5].iter().filter(|&&it| id > it).map(|it| 3 * (100 + it)).sum();
            assert_eq!(io, Vec::<u32>::from_iter((0..size as u32).map(sum)), "{size}");
        }
    });
}

#[test]
fn an_image_is_rows_of_bytes_in_any_format() {
    const ROW: usize = 32;
    let source = "__attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(read_only image2d_t from, write_only image2d_t to, global uint2 *words) {
        words[get_local_id(0)] = intel_sub_group_block_read2(from, (int2)(4, 0));
        intel_sub_group_block_write_us2(to, (int2)0, intel_sub_group_block_read_us2(from, (int2)0));
        for (int x = 16; x < 32; x += 8)
            intel_sub_group_block_write_uc2(to, (int2)(x, 0),
                intel_sub_group_block_read_uc2(from, (int2)(x, 0)));
    }";
    let formats = [
        (CL_R, CL_UNSIGNED_INT32, 4),
        (CL_R, CL_FLOAT, 4),
        (CL_R, CL_UNORM_INT8, 1),
        (CL_RG, CL_SIGNED_INT8, 2),
        (CL_RG, CL_HALF_FLOAT, 4),
        (CL_BGRA, CL_UNORM_INT8, 4),
    ];
    run(|rig| {
        rig.require(&["cl_intel_subgroups"]);
        let kernel = rig.kernel(source, "");
        // No byte makes a denormal or a NaN.
        let bytes = Vec::from_iter((0..2 * ROW as u8).map(|at| (20 + at) | (at % 3 / 2) << 7));
        for (order, ty, pixel) in formats {
            let region = [ROW / pixel, 2, 1];
            let desc = image_desc(CL_MEM_OBJECT_IMAGE2D, region);
            let [from, to] = [CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY]
                .map(|flags| rig.context.image(flags, (order, ty), &desc).unwrap());
            rig.queue.write_image(&from, [0; 3], region, &bytes).unwrap();
            let (words, mut copy) = (rig.buffer(&[[[0u8; 4]; 2]; 8]), vec![0u8; 2 * ROW]);
            kernel.set_args(&[&from, &to, &words]).unwrap();
            rig.queue.launch(&kernel, &[8], &[8]).unwrap();
            rig.queue.read_image(&to, [0; 3], region, &mut copy).unwrap();
            assert_eq!(copy, bytes, "{order:#x} {ty:#x}");
            // The last pixel of a row repeats.
            let byte =
                |row, x| bytes[row * ROW + if x < ROW { x } else { ROW - pixel + x % pixel }];
            let expected =
                (1..=8).map(|id| [0, 1].map(|row| [0, 1, 2, 3].map(|at| byte(row, 4 * id + at))));
            assert_eq!(rig.read(&words), Vec::from_iter(expected), "{order:#x} {ty:#x}");
        }
    });
}
