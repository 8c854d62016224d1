//! Integer types, on devices that have them and held in words.

use super::native_and_emulated;

/// Pairs of operands: every pair of edge values, and random ones of every length.
pub(super) fn operands() -> (Vec<u64>, Vec<u64>) {
    let edges = [7, 15, 31, 32, 63].map(|bit| [(1u64 << bit) - 1, 1 << bit]).concat();
    let edges = [edges, vec![0, 1, 33, u64::MAX, u64::MAX - 1]].concat();
    let mut rng = fastrand::Rng::with_seed(2);
    let mut random = || (rng.i64(..) >> rng.u8(..64)) as u64;
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    pairs.chain((0..799).map(|_| (random(), random()))).unzip()
}

/// Vectors keep the operations at the type's own width, where scalars would be promoted.
macro_rules! operations {
    ($($name:ident: $rust:ty, $c:literal;)*) => {$(
        #[test]
        fn $name() {
            let cases: &[(&str, fn($rust, $rust) -> $rust)] = &[
                ("a + b", <$rust>::wrapping_add),
                ("a - b", <$rust>::wrapping_sub),
                ("-a <= (T)1 ? a : b", |a, b| if a.wrapping_neg() <= 1 { a } else { b }),
                ("a * b", <$rust>::wrapping_mul),
                ("a / d", |a, b| a.checked_div(b).unwrap_or(a)),
                ("a % d", |a, b| a.checked_rem(b).unwrap_or(0)),
                ("a / (T)7", |a, _| a / 7),
                ("a % (T)101", |a, _| a % 101),
                ("a / (T)-24", |a, _| a.wrapping_div(-24i64 as $rust)),
                ("a % (T)0x1234567890abcdL", |a, _| a % 0x1234567890abcdi64 as $rust),
                ("rotate(a, (V)8)", |a, _| a.rotate_left(8)),
                ("a << b", |a, b| a.wrapping_shl(b as u32)),
                ("a >> b", |a, b| a.wrapping_shr(b as u32)),
                ("~a ^ (a | b)", |a, b| !a ^ (a | b)),
                ("min(a, b)", Ord::min),
                ("max(a, b)", Ord::max),
                ("a < b ? a : ~b", |a, b| if a < b { a } else { !b }),
                ("a >= b ? a : ~b", |a, b| if a >= b { a } else { !b }),
                ("clz(a)", |a, _| a.leading_zeros() as $rust),
                ("popcount(a)", |a, _| a.count_ones() as $rust),
                ("mul_hi(a, b)", |a, b| ((a as i128).wrapping_mul(b as i128) >> <$rust>::BITS) as $rust),
            ];
            let stores = cases.iter().map(|(code, _)| format!("*out++ = ({code}).x;"));
            let source = format!(
                "typedef {c} T; typedef {c}2 V;
                kernel void k(global const T *as, global const T *bs, global T *out) {{
                    size_t i = get_global_id(0);
                    T x = as[i], y = bs[i];
                    V a = x, b = y, d = (T)(y == 0 || (y == (T)-1 && x == (T){min}UL && x) ? 1 : y);
                    out += i * {count};
                    {stores}
                }}",
                c = $c, min = <$rust>::MIN as u64, count = cases.len(), stores = stores.collect::<String>(),
            );
            native_and_emulated(|rig| {
                let (a, b) = operands();
                let [mut a, mut b] = [a, b].map(|all| all.iter().map(|&x| x as $rust).collect::<Vec<_>>());
                let mut out = vec![0 as $rust; a.len() * cases.len()];
                rig.run(&source, &[a.len()], &mut [&mut a, &mut b, &mut out]);
                for ((a, b), results) in a.into_iter().zip(b).zip(out.chunks(cases.len())) {
                    for ((code, model), &result) in cases.iter().zip(results) {
                        assert_eq!(result, model(a, b), "{code} with a = {a}, b = {b}");
                    }
                }
            });
        }
    )*};
}

operations! {
    chars: i8, "char";
    uchars: u8, "uchar";
    shorts: i16, "short";
    ushorts: u16, "ushort";
    ints: i32, "int";
    longs: i64, "long";
    ulongs: u64, "ulong";
}

#[test]
fn longs_to_floats_and_back() {
    native_and_emulated(|rig| {
        let (mut longs, _) = operands();
        // Just above, at and below a tie, where only the lowest bit decides.
        longs.extend([1, 0, -1].map(|step| (0x4000_0040_0000_0000i64 + step) as u64));
        let (mut floats, mut back) = (vec![[0f32; 2]; longs.len()], vec![0i64; longs.len()]);
        let source =
            "kernel void k(global const ulong *in, global float2 *out, global long *back) {
            size_t i = get_global_id(0);
            out[i] = (float2)((float)in[i], (float)(long)in[i]);
            back[i] = (long)(out[i].y * 0.375f);
        }";
        rig.run(source, &[longs.len()], &mut [&mut longs, &mut floats, &mut back]);
        for ((long, floats), back) in longs.into_iter().zip(floats).zip(back) {
            assert_eq!(floats, [long as f32, long as i64 as f32], "{long:#x}");
            assert_eq!(back, (floats[1] * 0.375) as i64, "{long:#x}");
        }
    });
}

/// The reason for the `SIGN_BY_TYPE` quirk. Only the driver can see that the values are constant.
#[test]
fn negative_constants_keep_their_sign_in_the_driver() {
    native_and_emulated(|rig| {
        let source = "kernel void k(global int *out) {
            volatile int whole = -5;
            volatile float real = -7.5f;
            vstore4((int4)(min(whole, 3), max(whole, 3), as_int((float)whole), (int)real), 0, out);
        }";
        let mut out = vec![0i32; 4];
        rig.run(source, &[1], &mut [&mut out]);
        assert_eq!(out, [-5, 3, (-5f32).to_bits().cast_signed(), -7]);
    });
}

/// One reason for the `MIXED_WIDTHS` quirk.
#[test]
fn a_short_keeps_its_sign_through_a_long_division() {
    let source = "kernel void k(global uint *io, global const short *table) {
        int n = table[0];
        uint hash = io[get_global_id(0)];
        for (int pass = 1; pass < n; pass++) {
            short choices[2] = {hash ^ 1, 1}, kept = choices[table[1]];
            long quotient = 1;
            for (short i = 0; i++ < 1 && n > 0;) quotient = n / min((long)table[(uint)i % 3], -2L);
            hash = (uint)quotient * 33 + kept;
            hash = hash * 33 + (short)(kept ^ hash);
        }
        io[get_global_id(0)] = hash;
    }";
    let pass = |hash: u32| {
        let kept = (hash ^ 1) as i16;
        let hash = (i32::from(kept) - 33).cast_unsigned();
        hash.wrapping_mul(33).wrapping_add_signed((kept ^ hash as i16).into())
    };
    for quirks in ["", "mixed_widths"] {
        vkcl_tests::Case::default().env("VKCL_QUIRKS", quirks).run(|rig| {
            let input = Vec::from_iter((0..64u32).map(|id| id * 0x1357));
            let mut io = input.clone();
            rig.run(source, &[64], &mut [&mut io, &mut vec![3i16, 0, 0]]);
            assert_eq!(io, Vec::from_iter(input.into_iter().map(|hash| pass(pass(hash)))));
        });
    }
}

/// Each is a sum of products, which a GPU's tuning shortens, and changes the next one's third input.
#[test]
fn every_bitwise_function_of_three_values() {
    let formula = |table: u32| {
        let literal = |row: u32, at| {
            format!("{}{}", ["~", ""][(row >> at & 1) as usize], ["a", "b", "c"][at])
        };
        let rows = (0..8).filter(|row| table >> row & 1 == 1);
        let products =
            rows.map(|row| format!(" ^ ({})", [0, 1, 2].map(|at| literal(row, at)).join(" & ")));
        format!(
            "a = io[{table}], b = io[{table} + 1]; io[{table}] = d = 0{}; c ^= d;",
            products.collect::<String>()
        )
    };
    let body: String = (0..256).map(formula).collect();
    let source = format!("kernel void k(global uint *io) {{ uint a, b, c = io[257], d; {body} }}");
    vkcl_tests::Case::default().env("VKCL_QUIRKS", "little_tuning").run(|rig| {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut io: Vec<_> = (0..258).map(|_| rng.u32(..)).collect();
        let (mut expected, mut c) = (io.clone(), io[257]);
        for table in 0..256 {
            let [a, b] = [io[table], io[table + 1]];
            let row = |at: u32| (a >> at & 1) | (b >> at & 1) << 1 | (c >> at & 1) << 2;
            expected[table] = (0..32).map(|at| (table as u32 >> row(at) & 1) << at).sum();
            c ^= expected[table];
        }
        rig.run(&source, &[1], &mut [&mut io]);
        assert_eq!(io, expected);
    });
}
