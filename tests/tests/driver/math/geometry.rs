//! The geometric functions, interpolation, and the vector forms of functions with two results.

use super::arguments::Row;
use super::format::{DOUBLE, FLOAT, HALF};
use super::judge::{Function as F, check};
use super::reference::scale;

/// Whether the largest operand is a normal number, with room to spare for rounding.
fn has_direction(r: Row) -> bool {
    let largest = r.a.abs().max(r.b.abs()).max(r.c.abs());
    !(r.a + r.b + r.c).is_nan() && largest * r.format.ulp(1.0) > r.format.least_normal()
}

fn direction(r: Row) -> f64 {
    let largest = r.a.abs().max(r.b.abs()).max(r.c.abs());
    let [a, b, c] = [r.a, r.b, r.c].map(|x| if x.is_infinite() { x.signum() } else { x / largest });
    a / a.hypot(b).hypot(c)
}

#[test]
fn norms_neither_overflow_nor_underflow() {
    let functions = [
        F::new("length((T2)(a, b))", 3.75, 3.75, |r| r.a.hypot(r.b))
            .only(|r| has_direction(Row { c: 0.0, ..r })),
        F::new("length((T4)(a, 0, b, c))", 4.75, 4.75, |r| r.a.hypot(r.b).hypot(r.c)),
        F::new("normalize((T3)(a, b, c)).x", 5.0, 5.0, direction).either_zero(),
        F::new("normalize((T2)(a - a, 0)).x", 0.0, 0.0, |r| r.a * 0.0).either_zero(),
    ];
    check(&[HALF, FLOAT, DOUBLE], "", &functions.map(|function| function.only(has_direction)));
}

#[test]
fn tiny_doubles_keep_their_distances_and_products() {
    let functions = [
        F::exact("distance(a, b)", |r| (r.a - r.b).abs()),
        F::new("dot(a * 0x1p-520, b * 0x1p-520)", 0.0, 0.5, |r| scale(r.a * r.b, -1040))
            .only(|r| [r.a, r.b].iter().all(|x| (0.01..100.0).contains(&x.abs()))),
    ];
    check(&[DOUBLE], "", &functions);
}

#[test]
fn products_and_interpolation_follow_their_formulas() {
    let functions = [
        F::new("dot((T3)(a, b, c), (T3)(b, c, 2))", 3.0, 3.0, |r| {
            r.a * r.b + r.b * r.c + 2.0 * r.c
        }),
        F::new("cross((T4)(a, b, c, 1), (T4)(c, a, b, 1)).y", 3.0, 3.0, |r| r.c * r.c - r.a * r.b),
        F::new("distance((T2)(a, b), (T2)(c, 1))", 3.0, 3.0, |r| (r.a - r.c).hypot(r.b - 1.0)),
        F::new("mix((T2)a, (T2)b, c).y", 3.0, 3.0, |r| r.a + (r.b - r.a) * r.c),
        F::new("smoothstep((T)-1, (T)1, (T3)a).z", 3.0, 3.0, |r| {
            let t = ((r.a + 1.0) / 2.0).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }),
        F::exact("step(a, (T2)b).y", |r| (r.b >= r.a).into()),
        F::exact("clamp((T2)a, (T)-1, fabs(b)).y", |r| r.a.clamp(-1.0, r.b.abs())),
    ];
    let moderate = |r: Row| [r.a, r.b, r.c].iter().all(|x| (0.01..2.0).contains(&x.abs()));
    let functions = functions.map(|function| function.only(moderate).absolute_below(8.0));
    check(&[HALF, FLOAT, DOUBLE], "", &functions);
}

#[test]
fn second_results_reach_the_right_lanes() {
    let functions = [
        F::exact("({ T3 v; modf((T3)(a, b, c), &v); v.z; })", |r| r.c.trunc()),
        F::exact("({ int4 v; frexp((T4)(a, b, c, 1), &v); v.y; })", |r| libm::frexp(r.b).1.into()),
        F::exact("({ int2 v; remquo((T2)(a, b), (T2)(1, c), &v).y; })", |r| {
            libm::remainder(r.b, r.c)
        }),
    ];
    check(&[HALF, FLOAT, DOUBLE], "", &functions);
}
