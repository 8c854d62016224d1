//! 64-bit arithmetic keeps its meaning where parts of it are done in 32 bits.

use super::native_and_emulated;

#[test]
fn values_at_the_edges_of_a_word() {
    type Model = fn(u64, i64, u64) -> u64;
    let cases: &[(&str, Model)] = &[
        ("id + u", |id, _, u| id + u),
        ("id - u", |id, _, u| id.wrapping_sub(u)),
        ("id * u", |id, _, u| id * u),
        ("id < s", |id, s, _| (id < s as u64).into()),
        ("(long)id < s", |id, s, _| ((id as i64) < s).into()),
        ("s < (long)u", |_, s, u| (s < u as i64).into()),
        ("(id + 9) / s", |id, s, _| (id + 9) / s as u64),
        ("(id + 9) % s", |id, s, _| (id + 9) % s as u64),
        ("u / s", |_, s, u| u / s as u64),
        ("s / -(long)(id & 1 | 1)", |_, s, _| -s as u64),
        ("(ulong)s >> 4", |_, s, _| s as u64 >> 4),
        ("s >> (id & 31)", |id, s, _| (s >> (id & 31)) as u64),
        ("(id & 1) << 31", |id, _, _| (id & 1) << 31),
        ("(id & 3) << 31", |id, _, _| (id & 3) << 31),
        ("(uint)(s * u >> 7)", |_, s, u| u64::from(((s as u64).wrapping_mul(u) >> 7) as u32)),
        ("((int)id - 3) / 4 + (int)id % 8", |id, _, _| {
            ((id as i64 - 3) / 4 + id as i64 % 8) as u64
        }),
        ("(id & 7) < 7", |id, _, _| (id & 7 < 7).into()),
        ("(id & 7) <= 7 && (id & 7) > 0", |id, _, _| (id & 7 > 0).into()),
        ("min(u, (ulong)s)", |_, s, u| u.min(s as u64)),
        ("max((long)u, s)", |_, s, u| (u as i64).max(s) as u64),
    ];
    let stores: String = cases.iter().map(|(code, _)| format!("*out++ = {code};")).collect();
    let source = format!(
        "kernel void k(global const int *ints, global ulong *out) {{
            size_t id = get_global_id(0);
            long s = ints[id / 6];
            ulong u = (uint)ints[id % 6];
            out += id * {};
            {stores}
        }}",
        cases.len()
    );
    native_and_emulated(|rig| {
        let mut ints = vec![1, 3, -1, -7, i32::MIN, i32::MAX];
        let mut out = vec![0u64; 36 * cases.len()];
        rig.run(&source, &[36], &mut [&mut ints, &mut out]);
        for (id, results) in out.chunks(cases.len()).enumerate() {
            let (s, u) = (i64::from(ints[id / 6]), u64::from(ints[id % 6] as u32));
            for ((code, model), &result) in cases.iter().zip(results) {
                assert_eq!(result, model(id as u64, s, u), "{code}: id {id}, s {s}, u {u}");
            }
        }
    });
}

#[test]
fn indices_whose_parts_wrap_or_are_negative() {
    native_and_emulated(|rig| {
        let (mut data, mut out) = ((0..64).collect::<Vec<u32>>(), vec![[0u32; 4]; 8]);
        let source =
            "kernel void k(global const uint *data, global uint4 *out, uint huge, long far) {
            uint i = get_global_id(0);
            out[i] = (uint4)((data + 20)[(int)i - 9], data[huge + i + 10],
                             data[huge * 0x40000000u + 0x40000000u + i], (data - far)[far + i + 1]);
        }";
        rig.run(source, &[8], &mut [&mut data, &mut out, &mut !0u32, &mut (1i64 << 40)]);
        assert_eq!(out, (0..8).map(|i| [11 + i, 9 + i, i, i + 1]).collect::<Vec<_>>());
    });
}

#[test]
fn ids_beyond_a_word() {
    native_and_emulated(|rig| {
        let source = "kernel void k(global ulong *out) {
            out[get_global_id(0) - get_global_offset(0)] = get_global_id(0) / 3;
        }";
        let (kernel, out) = (rig.kernel(source, ""), rig.buffer(&[0u64; 8]));
        vkcl_tests::Arg::set(&out, &kernel, 0).unwrap();
        for offset in [5, (1 << 31) - 4, (1 << 32) - 4, 1 << 40] {
            rig.queue.launch_after(&[], &kernel, &[offset], &[8], &[4]).unwrap();
            let expected = (offset..offset + 8).map(|id| id as u64 / 3);
            assert_eq!(rig.read(&out), expected.collect::<Vec<_>>());
        }
    });
}
