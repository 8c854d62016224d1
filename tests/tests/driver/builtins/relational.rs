use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, Round};

use super::number::{self, INT, Kind, Number};
use super::table::{Table, triples};

type Predicate = fn(Quad, Quad) -> bool;

const TESTS: [(&str, Predicate); 13] = [
    ("isequal(a, b)", |a, b| a == b),
    ("isnotequal(a, b)", |a, b| a != b),
    ("isgreater(a, b)", |a, b| a > b),
    ("isgreaterequal(a, b)", |a, b| a >= b),
    ("isless(a, b)", |a, b| a < b),
    ("islessequal(a, b)", |a, b| a <= b),
    ("islessgreater(a, b)", |a, b| a.partial_cmp(&b).is_some_and(|order| order.is_ne())),
    ("isordered(a, b)", |a, b| a.partial_cmp(&b).is_some()),
    ("isunordered(a, b)", |a, b| a.partial_cmp(&b).is_none()),
    ("isfinite(a)", |a, _| a.is_finite()),
    ("isinf(a)", |a, _| a.is_infinite()),
    ("isnan(a)", |a, _| a.is_nan()),
    ("signbit(a)", |a, _| a.is_negative()),
];

fn specials(n: Number) -> Vec<u64> {
    let values = [Quad::ZERO, Quad::from_i128(3).value, Quad::largest(), Quad::INFINITY, Quad::NAN];
    values.into_iter().flat_map(|x| [x, -x]).map(|x| n.encode(x, Round::TowardZero)).collect()
}

#[test]
fn truth_is_one_for_scalars_and_all_ones_for_lanes() {
    vkcl_tests::run(|rig| {
        for n in number::floats(rig) {
            for (lanes, result, truth) in [(1, INT, 1), (3, n.with(Kind::Signed), !0)] {
                let mut table = Table::new(n, lanes);
                for (text, test) in TESTS {
                    table.add(text, result, move |[a, b, _]| {
                        Some(u64::from(test(n.decode(a), n.decode(b))) * truth)
                    });
                }
                table.check(rig, &triples(&specials(n)));
            }
            let mut table = Table::new(n, 1);
            table.add("isnormal(a)", INT, move |[a, ..]| {
                Some((n.decode(a).is_normal() && !n.is_subnormal(a)).into())
            });
            table.check(rig, &n.edges().into_iter().map(|a| [a; 3]).collect::<Vec<_>>());
        }
    });
}

#[test]
fn scalars_select_by_value_and_lanes_by_sign() {
    vkcl_tests::run(|rig| {
        for n in number::all(rig).into_iter().filter(|n| n.kind != Kind::Unsigned) {
            let bits = n.with(Kind::Unsigned);
            for (lanes, tested) in [(1, !0), (2, 1 << (n.bits - 1))] {
                let mut table = Table::new(n, lanes);
                table.add(&format!("select(a, b, as_{}#(c))", bits.name()), n, move |[a, b, c]| {
                    Some(if c & tested == 0 { a } else { b })
                });
                table.add("bitselect(a, b, c)", n, |[a, b, c]| Some(a & !c | b & c));
                table.check(rig, &triples(&n.corners()));
            }
        }
    });
}

#[test]
fn any_and_all_look_at_top_bits() {
    vkcl_tests::run(|rig| {
        for n in number::integers().filter(|n| n.kind == Kind::Signed) {
            let mut table = Table::new(n, 1);
            let (name, negative) = (n.name(), move |&bits: &u64| n.integer(bits) < 0);
            let any = format!("any(({name}3)(a, b, c))");
            table.add(&any, INT, move |row| Some(row.iter().any(negative).into()));
            let all = format!("all(({name}16)(({name}8)a, ({name}4)b, a, a, c, a))");
            table.add(&all, INT, move |row| Some(row.iter().all(negative).into()));
            table.check(rig, &triples(&n.corners()));
        }
    });
}

#[test]
fn shuffles_ignore_the_high_bits_of_masks() {
    vkcl_tests::run(|rig| {
        let source = "kernel void k(global uint4 *masks, global float8 *out) {
            float16 x = (float16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
            size_t i = get_global_id(0);
            out[i] = (float8)(shuffle(x, masks[i]), shuffle2(x.s45, x.s67, masks[i]));
        }";
        let mut masks: Vec<u32> = (0..64u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
        let mut out = vec![0f32; 128];
        rig.run(source, &[16], &mut [&mut masks, &mut out]);
        for (mask, out) in masks.chunks(4).zip(out.chunks(8)) {
            let lanes = mask.iter().map(|i| i % 16).chain(mask.iter().map(|i| 4 + i % 4));
            assert_eq!(out, lanes.map(|lane| lane as f32).collect::<Vec<_>>());
        }
    });
}
