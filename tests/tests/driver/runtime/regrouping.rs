//! Launches whose work-items run in other groups than were enqueued.

use vkcl_tests::sys::*;
use vkcl_tests::{Case, Info, Rig};

use super::{like_a_gpu, without};

const IDS: &str = "kernel void k(global uint4 *out) {
    uint4 ids = 0;
    for (int d = 0; d < 2; d++)
        ids = ids * 100003 + (uint4)(get_group_id(d), get_local_id(d), get_num_groups(d), get_local_size(d));
    out[get_global_linear_id()] += ids;
}";

/// Enough work-items that every device packs them.
fn plenty(rig: &Rig) -> usize {
    rig.device.info::<u32>(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap() as usize * 32 * 64
}

fn ids_are_right(rig: &Rig, offset: [usize; 2], global: [usize; 2], local: [usize; 2]) {
    let (kernel, count) = (rig.kernel(IDS, "-cl-std=CL3.0"), global[0] * global[1]);
    let out = rig.buffer(&vec![[0u32; 4]; count + 200]);
    kernel.set_args(&[&out]).unwrap();
    rig.queue.launch_after(&[], &kernel, &offset, &global, &local).unwrap();
    let ids = |axis: usize, id: usize| {
        let (all, size) = (global[axis], local[axis]);
        [id / size, id % size, all.div_ceil(size), size.min(all - id / size * size)]
    };
    for (at, found) in rig.read(&out).into_iter().enumerate() {
        let (x, y) = (ids(0, at % global[0]), ids(1, at % count / global[0]));
        let expected = [0, 1, 2, 3].map(|lane| (x[lane] * 100003 + y[lane]) as u32);
        assert_eq!(found, if at < count { expected } else { [0; 4] }, "{at} of {global:?}");
    }
}

#[test]
fn packed_groups_keep_their_ids() {
    for case in [Case::default(), without("long_submissions,large_dispatches")] {
        case.run(|rig| {
            let many = plenty(rig) | 1;
            ids_are_right(rig, [0, 0], [many, 1], [1, 1]);
            ids_are_right(rig, [1 << 40, 3], [11 * many, 1], [11, 1]);
            ids_are_right(rig, [(1 << 31) - 1 - many, 0], [many, 1], [1, 1]);
            ids_are_right(rig, [5, 7], [3 * 101, many / 100 * 2 + 1], [3, 2]);
            ids_are_right(rig, [0, 0], [many, 1], [8, 1]);
        });
    }
}

#[test]
fn groups_of_one_that_take_a_lock_do_not_wait_in_step() {
    vkcl_tests::run(|rig| {
        let source = "kernel void k(volatile global int *io) {
            if (get_global_id(0) >= 16) return;
            while (atomic_cmpxchg(io, 0, 1));
            atomic_add(io + 1, 2);
            atomic_xchg(io, 0);
        }";
        let (kernel, io) = (rig.kernel(source, ""), rig.buffer(&[0, 0]));
        kernel.set_args(&[&io]).unwrap();
        rig.queue.launch(&kernel, &[plenty(rig)], &[1]).unwrap();
        assert_eq!(rig.read(&io), [0, 32]);
    });
}

/// Launches a kernel of twice so many steps with four local sizes, and counts its shaders.
fn expect_shaders(steps: usize, expected: usize) {
    let text = "x = x * x + 3 ^ x >> 7;".repeat(steps);
    let source = format!(
        "uint stir(uint x) {{ {text} return x; }}
        kernel void k(global uint *io) {{ io[get_global_id(0)] = stir(stir(io[get_global_id(0)])); }}"
    );
    let stir = |x: u32| (0..2 * steps).fold(x, |x, _| x.wrapping_mul(x).wrapping_add(3) ^ x >> 7);
    let case = like_a_gpu("").env("VKCL_LOG", "debug").env("VKCL_INLINE_BUDGET", "0");
    let output = case.run(|rig| {
        let kernel = rig.kernel(&source, "");
        for (global, local) in [(1, 1), (192, 64), (288, 96), (384, 128)] {
            let io = rig.buffer(&Vec::from_iter(0..400u32));
            kernel.set_args(&[&io]).unwrap();
            rig.queue.launch(&kernel, &[global], &[local]).unwrap();
            let expected = (0..400).map(|x| if x < global as u32 { stir(x) } else { x });
            assert_eq!(rig.read(&io), Vec::from_iter(expected));
        }
    });
    let shaders = output.stderr.matches("kernel 'k': a shader").count();
    assert_eq!(shaders, if output.stderr.contains("LOOP_CAP") { 4 } else { expected });
}

#[test]
fn a_large_kernel_has_one_shader_for_all_local_sizes() {
    expect_shaders(900, 1);
}

#[test]
fn a_middling_kernel_has_one_shader_for_all_local_sizes_but_its_first() {
    expect_shaders(100, 2);
}

#[test]
fn a_tiny_kernel_keeps_its_local_sizes() {
    expect_shaders(2, 4);
}
