//! Formulas that a driver's optimiser has been seen to rewrite wrongly.

use vkcl_tests::Case;

use super::integers::operands;

/// An expression of the `long`s `x` and `y`, and its value. `w` is the low word of `x`, loaded as such.
type Formula = (&'static str, fn(i64, i64) -> i64);

/// Each formula has a kernel of its own, since shared terms can keep a rewrite away. It also runs
/// beside a division of doubles, which changes how NVIDIA compiles the rest.
fn check(quirk: &str, formulas: &[Formula]) {
    for quirks in ["", quirk] {
        Case::default().env("VKCL_QUIRKS", quirks).run(|rig| {
            let (mut xs, mut ys) = operands();
            let wide = match rig.has("cl_khr_fp64") {
                true => "as_long(1 / as_double(xs[i + 1]))",
                false => "(long)as_float((int)xs[i + 1])",
            };
            let count = xs.len() - 1;
            for ((code, model), beside) in formulas.iter().flat_map(|it| [(it, "0"), (it, wide)]) {
                let source = format!(
                    "kernel void k(global const long *xs, global const long *ys, global long2 *out) {{
                        size_t i = get_global_id(0);
                        long x = xs[i], y = ys[i];
                        int w = ((global const int *)xs)[2 * i];
                        out[i] = (long2)({code}, {beside});
                    }}"
                );
                let mut out = vec![[0i64; 2]; count];
                rig.run(source, &[count], &mut [&mut xs, &mut ys, &mut out]);
                for ((&x, &y), [found, _]) in xs.iter().zip(&ys).zip(out) {
                    let expected = model(x as i64, y as i64);
                    assert_eq!(found, expected, "{code} beside {beside} with {x:#x}, {y:#x}");
                }
            }
        });
    }
}

fn word(x: i64) -> i64 {
    (x as i32).into()
}

#[test]
fn a_word_times_two_to_the_31_keeps_its_sign() {
    check(
        "wide_product",
        &[
            ("(long)w << 31", |x, _| word(x) << 31),
            ("(y >> 2) - w * -0x80000000L", |x, y| (y >> 2) + (word(x) << 31)),
            ("((long)w << 30) + ((long)w << 30)", |x, _| word(x) << 31),
            ("w * 0x7fffffffL + w", |x, _| word(x) << 31),
            ("((long)(short)x << 32) >> 1", |x, _| i64::from(x as i16) << 31),
            ("((long)w + 1) << 31", |x, _| (word(x) + 1) << 31),
        ],
    );
}

#[test]
fn a_signed_shift_is_no_part_of_a_rotation() {
    let once = |x: i64, _| (x << 1).wrapping_add(x >> 63);
    check(
        "signed_rotation",
        &[
            ("((ulong)x << 5) + (x >> 59)", |x, _| (x << 5).wrapping_add(x >> 59)),
            ("(x >> 63) + ((ulong)x + x)", once),
            ("(x >> 63) + (ulong)x * 2", once),
        ],
    );
}

#[test]
fn a_bounded_short_equals_its_bound_only_beyond_it() {
    check(
        "short_bounds",
        &[
            ("max((short)x, (short)5) == 5", |x, _| (x as i16 <= 5).into()),
            ("min((ushort)x, (ushort)33) == 33", |x, _| (x as u16 >= 33).into()),
            ("((ushort2)1 / max((ushort2)(ushort)x, (ushort2)1)).x", |x, _| (x as u16 <= 1).into()),
        ],
    );
}

#[test]
fn a_small_negation_wraps_however_it_is_written() {
    let negated = |x: i64, _| (x as i8).wrapping_neg().into();
    check(
        "small_negation",
        &[
            ("(char)(0x8000u - (char)x)", negated),
            ("as_char2(~((uchar2)(uchar)x - (uchar2)1)).x", negated),
            ("as_char2((uchar2)(uchar)x * (uchar2)255).x", negated),
            ("(int)((256 - (uint)x) << 24) >> 24", negated),
            ("-*(global const char *)(xs + i) & 128 ? y : 1", |x, y| {
                if (x as i8).wrapping_neg() < 0 { y } else { 1 }
            }),
            ("*(global const uchar *)(xs + i) * 255 & 128 ? y : 1", |x, y| {
                if (x as i8).wrapping_neg() < 0 { y } else { 1 }
            }),
            ("rhadd((char)(*(global const uchar *)(xs + i) + 255), (char)-1)", |x, _| {
                ((x as i8).wrapping_sub(1) >> 1).into()
            }),
            ("(-*(global const short *)(xs + i) & 0xffff) > 0x7fff ? y : 1", |x, y| {
                if (x as i16).wrapping_neg() < 0 { y } else { 1 }
            }),
        ],
    );
}

#[test]
fn a_maximum_of_three_keeps_its_negations() {
    check(
        "lost_negation",
        &[
            ("max((int)abs((int)x >> 1), (int)y)", |x, y| (word(x) >> 1).abs().max(word(y))),
            ("max(abs((int)x >> 1), abs((int)y >> 1))", |x, y| {
                (word(x) >> 1).abs().max((word(y) >> 1).abs())
            }),
            ("min(min((uint)x, (uint)y), -(uint)(x >> 9))", |x, y| {
                (x as u32).min(y as u32).min(((x >> 9) as u32).wrapping_neg()).into()
            }),
        ],
    );
}

#[test]
fn integers_are_right_beside_doubles() {
    check(
        "mixed_widths",
        &[
            ("((uint)x & 1) * (uint)y", |x, y| ((x & 1) * y) as u32 as i64),
            ("(x & 1) * y", |x, y| (x & 1) * y),
            ("((long)((ulong)x << 63) >> 63) * y", |x, y| (-(x & 1)).wrapping_mul(y)),
            ("popcount((uint)x << 31) * (uint)y", |x, y| ((x & 1) * y) as u32 as i64),
            ("bitselect(x, (long)(x > 9), (long)(y > 0))", |x, y| {
                if y > 0 { x & !1 | i64::from(x > 9) } else { x }
            }),
            ("(uchar)(((uint)x + (y > 0)) * 128)", |x, y| ((x & 1) ^ i64::from(y > 0)) << 7),
            ("(long)((ulong)x * 2) < 7 ? y : 1", |x, y| if x << 1 < 7 { y } else { 1 }),
            ("(long)((ulong)x * 2) < 0x3fffffffff", |x, _| (x << 1 < 0x3f_ffff_ffff).into()),
            ("popcount((char)(*(global const uchar *)(xs + i) | 0xfe))", |x, _| 7 + (x & 1)),
            ("popcount((short)((short)x >> 1))", |x, _| (x as i16 >> 1).count_ones().into()),
            ("((ushort2)(ushort)x % (ushort2)65531).x", |x, _| (x as u16 % 65531).into()),
        ],
    );
}

#[test]
fn three_way_comparisons_compile_beside_doubles() {
    let order = |x: i64, y: i64| x.cmp(&y) as i64;
    check(
        "mixed_widths",
        &[
            ("(x > y) - (x < y)", order),
            ("x < y ? -1 : x > y", order),
            ("x == y ? 0 : x > y ? 1 : -1", order),
            ("(ulong)x <= y ? -(x != y) : 1", |x, y| (x as u64).cmp(&(y as u64)) as i64),
            ("(x > 0) - (x < 0)", |x, _| x.signum()),
            ("w < 0 ? 1 : -(w > 0)", |x, _| -word(x).signum()),
            ("((long)((ulong)x * y) > 2) - ((long)((ulong)x * y) < 2)", |x, y| {
                x.wrapping_mul(y).cmp(&2) as i64
            }),
            ("(long)max((ulong)x, 9UL) < y ? -1 : max((ulong)x, 9UL) != y", |x, y| {
                ((x as u64).max(9) as i64).cmp(&y) as i64
            }),
            ("w <= 4 ? -1 : w >= 6", |x, _| word(x).cmp(&5) as i64),
        ],
    );
}

#[test]
fn saturation_and_magnitudes_are_right_beside_doubles() {
    let difference = |x: i64, y: i64| (x as u64).saturating_sub(y as u64) as i64;
    check(
        "mixed_widths",
        &[
            ("(ulong)x > y ? (ulong)x - y : 0", difference),
            ("x - min((ulong)x, (ulong)y)", difference),
            ("x ? (ulong)x - 1 : 0", |x, _| (x as u64).saturating_sub(1) as i64),
            ("(ulong)x + y < x ? ULONG_MAX : (ulong)x + y", |x, y| {
                (x as u64).saturating_add(y as u64) as i64
            }),
            ("mad_sat(w < 0 ? w : (int)-(uint)w, 32767, w < 0 ? w : (int)-(uint)w)", |x, _| {
                (-word(x).abs() * 32768).max(i32::MIN.into())
            }),
        ],
    );
}

#[test]
fn tests_for_overflow_compile() {
    let overflows = |x: i64, y: i64| (x as u32 | 1).checked_mul(y as u32).is_none().into();
    let square_overflows = |x: i64, _| (x as u32 > 0xffff).into();
    check(
        "overflow_test",
        &[
            ("(w | 1u) * (uint)y / (w | 1u) != (uint)y", overflows),
            ("UINT_MAX / (w | 1u) < (uint)y", overflows),
            ("(ulong)(uint)w * (uint)w > UINT_MAX", square_overflows),
            ("(ulong)(uint)w * (uint)w >> 32 != 0", square_overflows),
            ("(uint)*(global ushort *)(xs + i) * *(global ushort *)(ys + i) > 0xffff", |x, y| {
                (x as u16).checked_mul(y as u16).is_none().into()
            }),
        ],
    );
}

#[test]
fn long_division_by_estimates_is_exact() {
    check(
        "slow_long_division",
        &[
            ("(ulong)x / max((ulong)y, 1UL)", |x, y| (x as u64 / (y as u64).max(1)) as i64),
            ("x / max(y, 1L) ^ x % max(y, 1L)", |x, y| (x / y.max(1)) ^ (x % y.max(1))),
            ("x % min(y, -2L)", |x, y| x % y.min(-2)),
            // Just below and at a multiple, where an estimate that is a little out shows.
            ("((ulong)(uint)x * (uint)(y | 1) - 1) / (uint)(y | 1)", |x, y| {
                let divisor = u64::from(y as u32 | 1);
                ((u64::from(x as u32) * divisor).wrapping_sub(1) / divisor) as i64
            }),
            ("(ulong)(uint)x * (uint)(y | 1) / (uint)(y | 1)", |x, _| (x as u32).into()),
        ],
    );
}

#[test]
fn a_generic_pointer_reads_a_private_copy_of_an_argument() {
    vkcl_tests::run(|rig| {
        rig.require(&["__opencl_c_generic_address_space"]);
        let source = "kernel void k(global uint *io, uint n) {
            uint i = get_global_id(0), own = n;
            io[i] = *(io[i] & 1 ? (uint *)&io[i] : (uint *)&own);
        }";
        let mut io = Vec::from_iter(0..64u32);
        rig.launch(&rig.kernel(source, "-cl-std=CL3.0"), &[64], &[], &mut [&mut io, &mut 100u32]);
        assert_eq!(io, Vec::from_iter((0..64).map(|i| if i % 2 == 1 { i } else { 100 })));
    });
}

#[test]
fn a_half_from_a_loop_is_read_as_a_short() {
    Case::default().env("VKCL_QUIRKS", "small_negation").run(|rig| {
        rig.require(&["cl_khr_fp16"]);
        let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global ushort *io) {
            half sum = 0;
            for (int i = 0; i < io[0]; i++) io[1] = as_ushort(sum), sum += (half)0.5f;
        }";
        let mut io = vec![3u16, 0];
        rig.run(source, &[1], &mut [&mut io]);
        assert_eq!(io, [3, 0x3c00]);
    });
}

#[test]
fn a_choice_of_zero_keeps_its_sign() {
    fn bits(number: f32) -> i64 {
        number.to_bits().into()
    }
    check(
        "folds_bounds",
        &[
            ("as_uint((float)w > 2 ? 1.0f : -0.0f)", |x, _| {
                bits(if word(x) > 2 { 1.0 } else { -0.0 })
            }),
            ("as_uint(-((float)w > 2 ? 1.0f : 0.0f))", |x, _| {
                bits(if word(x) > 2 { -1.0 } else { -0.0 })
            }),
            ("as_uint(-fabs((float)w > 2 ? -3.5f : 0.0f))", |x, _| {
                bits(if word(x) > 2 { -3.5 } else { -0.0 })
            }),
            ("as_uint(-1.0f * (1.0f + ((float)w > 2 ? 0.0f : -1.0f)))", |x, _| {
                bits(if word(x) > 2 { -1.0 } else { -0.0 })
            }),
            ("as_uint(fabs((float)w > 2 ? 2.0f : -0.0f))", |x, _| {
                bits(if word(x) > 2 { 2.0 } else { 0.0 })
            }),
        ],
    );
}

#[test]
fn a_product_of_constants_is_fused() {
    check(
        "",
        &[("as_uint(fma(1.1f, 1.1f, (x & 1) - 1.21f))", |x, _| {
            1.1f32.mul_add(1.1, (x & 1) as f32 - 1.21).to_bits().into()
        })],
    );
}

#[test]
fn a_float_is_rounded_on_its_way_through_a_half() {
    for quirks in ["", "loose_halves"] {
        Case::default().env("VKCL_QUIRKS", quirks).run(|rig| {
            let stored =
                "ushort h; vstore_half(*x, 0, (half *)&h); *x = vload_half(0, (half *)&h);";
            let casts =
                ["*x = (half)*x;", "*x = fabs((half)*x);", "*x = convert_int_sat((half)*x);"];
            for code in casts.into_iter().filter(|_| rig.has("cl_khr_fp16")).chain([stored]) {
                let source = format!(
                    "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif
                    kernel void k(global float *x) {{ x += get_global_id(0); {code} }}"
                );
                let mut io = vec![2049f32, 2051.0, 40_010.0];
                rig.run(source, &[3], &mut [&mut io]);
                assert_eq!(io, [2048.0, 2052.0, 40_000.0], "{code}");
            }
        });
    }
}

#[test]
fn a_clamped_half_has_sixteen_bits() {
    for quirks in ["", "loose_halves"] {
        Case::default().env("VKCL_QUIRKS", quirks).run(|rig| {
            rig.require(&["cl_khr_fp16"]);
            let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void k(global ushort *in, global ulong *out) {
                size_t i = get_global_id(0);
                ushort r = as_ushort(fmin((half)2, fmax((half)-1, as_half(in[i]))));
                out[i] = (r & 0x7fff) > 0x7c00 ? 1 : !(r & 0x7fff) ? 0 : r;
            }";
            let (mut halves, mut found) = (vec![0xc400u16, 0x3800, 0x4400], vec![0u64; 3]);
            rig.run(source, &[3], &mut [&mut halves, &mut found]);
            assert_eq!(found, [0xbc00, 0x3800, 0x4000]);
        });
    }
}
