//! vload, vstore and asynchronous copies.

use rustc_apfloat::Round;

use super::number::{self, DOUBLE, FLOAT, HALF, MODES};
use super::table::same;

#[test]
fn vector_accesses_need_only_element_alignment_and_touch_only_their_lanes() {
    vkcl_tests::run(|rig| {
        for (name, size) in [("uchar", 1), ("short", 2), ("float", 4), ("ulong", 8)] {
            for lanes in [3, 4, 16] {
                let source = format!(
                    "kernel void k(constant {name} *in, global {name} *out) {{
                        local {name} shared[40];
                        {name} own[20];
                        vstore{lanes}(vload{lanes}(1, in + 1), 1, shared + 3);
                        vstore{lanes}(vload{lanes}(0, shared + 3 + {lanes}), 0, own + 1);
                        vstore{lanes}(vload{lanes}(0, own + 1), 2, out + 1);
                    }}"
                );
                let mut input: Vec<u8> = (0..64 * size).map(|i| (i % 100 + 1) as u8).collect();
                let mut out = vec![0u8; 64 * size];
                let mut expected = out.clone();
                expected[(1 + 2 * lanes) * size..][..lanes * size]
                    .copy_from_slice(&input[(1 + lanes) * size..][..lanes * size]);
                rig.run(source, &[1], &mut [&mut input, &mut out]);
                assert_eq!(out, expected, "{name}{lanes}");
            }
        }
    });
}

#[test]
fn every_half_loads_exactly() {
    vkcl_tests::run(|rig| {
        let source = "kernel void k(global half *in, global float4 *out) {
            size_t i = get_global_id(0);
            out[i] = (float4)(vload_half(4 * i, in), vload_half3(0, in + 4 * i + 1));
        }";
        let (mut halves, mut out) = ((0..=u16::MAX).collect::<Vec<_>>(), vec![0u32; 1 << 16]);
        rig.run(source, &[1 << 14], &mut [&mut halves, &mut out]);
        for (half, float) in halves.into_iter().zip(out) {
            let expected = FLOAT.encode(HALF.decode(half.into()), Round::TowardZero);
            assert!(same(FLOAT, float.into(), expected), "{half:x} gave {float:x}");
        }
    });
}

#[test]
fn halves_are_stored_in_every_rounding_mode() {
    vkcl_tests::run(|rig| {
        for from in number::floats(rig).into_iter().filter(|&n| n != HALF) {
            let value = if from == DOUBLE { "as_double(in[i])" } else { "as_float((uint)in[i])" };
            for (suffix, mode) in MODES.into_iter().chain([("", Round::NearestTiesToEven)]) {
                let source = format!(
                    "kernel void k(global ulong *in, global half *out) {{
                        size_t i = get_global_id(0);
                        vstore_half{suffix}({value}, i, out);
                    }}"
                );
                let mut edges = from.edges();
                let mut out = vec![0u16; edges.len()];
                rig.run(source, &[edges.len()], &mut [&mut edges, &mut out]);
                for (bits, half) in edges.into_iter().zip(out) {
                    let expected = HALF.encode(from.decode(bits), mode);
                    assert!(same(HALF, half.into(), expected), "{bits:x}{suffix} gave {half:x}");
                }
            }
        }
    });
}

#[test]
fn aligned_halves_step_over_three_lanes_as_four() {
    vkcl_tests::run(|rig| {
        let source = "kernel void k(global half *p) {
            vstorea_half3(vload_half3(1, p), 2, p);
            vstore_half3(vloada_half3(1, p), 4, p);
        }";
        let mut halves: Vec<u16> = (0..16).collect();
        rig.run(source, &[1], &mut [&mut halves]);
        assert_eq!(halves, [0, 1, 2, 3, 4, 5, 6, 7, 3, 4, 5, 11, 4, 5, 6, 15]);
    });
}

#[test]
fn asynchronous_copies_gather_and_scatter() {
    vkcl_tests::run(|rig| {
        let source = "kernel void k(global const short3 *in, global short3 *out) {
            local short3 tile[21];
            prefetch(in, 60);
            event_t event = async_work_group_strided_copy(tile, in, 20, 3, 0);
            event = async_work_group_copy(tile + 20, in + 1, 1, event);
            wait_group_events(1, &event);
            event = async_work_group_strided_copy(out, tile, 21, 2, 0);
            wait_group_events(1, &event);
        }";
        let mut input: Vec<[i16; 4]> = (1..=60).map(|i| [i, -i, 2 * i, 3 * i]).collect();
        let mut out = vec![[0i16; 4]; 42];
        rig.launch(&rig.kernel(source, ""), &[3, 2], &[3, 2], &mut [&mut input, &mut out]);
        let tile = input.iter().step_by(3).chain([&input[1]]);
        assert_eq!(out, tile.flat_map(|&texel| [texel, [0; 4]]).collect::<Vec<_>>());
    });
}
