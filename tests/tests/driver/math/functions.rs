//! Each function's bounds from the specification, and its reference.

use std::f64::consts::PI;

use vkcl_tests::Case;

use super::arguments::Row;
use super::format::{DOUBLE, FLOAT, Format, HALF};
use super::judge::{Function as F, check, check_in};
use super::reference;

const ALL: [Format; 3] = [HALF, FLOAT, DOUBLE];

#[test]
fn exponentials_and_logarithms_keep_their_bounds() {
    let functions = [
        F::new("exp(a)", 2.0, 3.0, |r| pxfm::f_exp(r.a)),
        F::new("exp2(a)", 2.0, 3.0, |r| pxfm::f_exp2(r.a)),
        F::new("exp10(a)", 2.0, 3.0, |r| pxfm::f_exp10(r.a)),
        F::new("expm1(a)", 2.0, 3.0, |r| pxfm::f_expm1(r.a)),
        F::new("log(a)", 2.0, 3.0, |r| pxfm::f_log(r.a)),
        F::new("log2(a)", 2.0, 3.0, |r| pxfm::f_log2(r.a)),
        F::new("log10(a)", 2.0, 3.0, |r| pxfm::f_log10(r.a)),
        F::new("log1p(a)", 2.0, 2.0, |r| pxfm::f_log1p(r.a)),
        F::new("sinh(a)", 2.0, 4.0, |r| pxfm::f_sinh(r.a)),
        F::new("cosh(a)", 2.0, 4.0, |r| pxfm::f_cosh(r.a)),
        F::new("tanh(a)", 2.0, 5.0, |r| pxfm::f_tanh(r.a)),
        F::new("asinh(a)", 2.0, 4.0, |r| pxfm::f_asinh(r.a)),
        F::new("acosh(a)", 2.0, 4.0, |r| pxfm::f_acosh(r.a)),
        F::new("atanh(a)", 2.0, 5.0, |r| pxfm::f_atanh(r.a)),
    ];
    check(&ALL, "", &functions);
}

#[test]
fn powers_and_roots_keep_their_bounds() {
    let functions = [
        F::new("pow(a, b)", 4.0, 16.0, |r| r.a.powf(r.b)),
        F::new("pow(a, (T)3)", 4.0, 16.0, |r| r.a.powf(3.0)),
        F::new("powr(a, b)", 4.0, 16.0, |r| reference::powr(r.a, r.b)),
        F::new("pown(a, n)", 4.0, 16.0, |r| r.a.powf(r.n.into())),
        F::new("rootn(a, n)", 4.0, 16.0, |r| reference::rootn(r.a, r.n)),
        F::new("sqrt(a)", 1.5, 3.0, |r| r.a.sqrt()).exact_for_double(),
        F::new("rsqrt(a)", 1.0, 2.0, |r| pxfm::f_rsqrt(r.a)),
        F::new("cbrt(a)", 2.0, 2.0, |r| libm::cbrt(r.a)),
        F::new("hypot(a, b)", 2.0, 4.0, |r| r.a.hypot(r.b)),
    ];
    check(&ALL, "", &functions);
}

#[test]
fn roots_of_doubles_need_no_instruction_of_their_own() {
    let functions = [
        F::exact("sqrt(a)", |r| r.a.sqrt()),
        // The roots of numbers just around 1 are the nearest to ties.
        F::exact("sqrt(as_double(as_long(1.0) + n))", |r| DOUBLE.step(1.0, r.n.into()).sqrt()),
        F::new("rsqrt(a)", 0.0, 2.0, |r| pxfm::f_rsqrt(r.a)),
    ];
    check_in(Case::default().env("VKCL_DISABLE", "exact_sqrt_64"), &[DOUBLE], "", &functions);
}

#[test]
fn trigonometry_keeps_its_bounds_at_any_angle() {
    let functions = [
        F::new("sin(a)", 2.0, 4.0, |r| pxfm::f_sin(r.a)),
        F::new("cos(a)", 2.0, 4.0, |r| pxfm::f_cos(r.a)),
        F::new("sincos(a, &t), t", 2.0, 4.0, |r| pxfm::f_cos(r.a)),
        F::new("tan(a)", 2.0, 5.0, |r| pxfm::f_tan(r.a)),
        F::new("sinpi(a)", 2.0, 4.0, |r| reference::sinpi(r.a)),
        F::new("cospi(a)", 2.0, 4.0, |r| reference::cospi(r.a)),
        F::new("tanpi(a)", 2.0, 6.0, |r| reference::tanpi(r.a)),
        F::new("asin(a)", 2.0, 4.0, |r| pxfm::f_asin(r.a)),
        F::new("acos(a)", 2.0, 4.0, |r| pxfm::f_acos(r.a)),
        F::new("atan(a)", 2.0, 5.0, |r| pxfm::f_atan(r.a)),
        F::new("atan2(a, b)", 2.0, 6.0, |r| r.a.atan2(r.b)),
        F::new("asinpi(a)", 2.0, 5.0, |r| pxfm::f_asinpi(r.a)),
        F::new("acospi(a)", 2.0, 5.0, |r| pxfm::f_acospi(r.a)),
        F::new("atanpi(a)", 2.0, 5.0, |r| pxfm::f_atanpi(r.a)),
        F::new("atan2pi(a, b)", 2.0, 6.0, |r| r.a.atan2(r.b) / PI),
        F::new("degrees(a)", 2.0, 2.0, |r| r.a.to_degrees()),
        F::new("radians(a)", 2.0, 2.0, |r| r.a.to_radians()),
    ];
    check(&ALL, "", &functions);
}

#[test]
fn error_and_gamma_functions_keep_their_bounds() {
    let functions = [
        F::new("erf(a)", 4.0, 16.0, |r| libm::erf(r.a)),
        F::new("erfc(a)", 4.0, 16.0, |r| libm::erfc(r.a)),
        F::new("tgamma(a)", 4.0, 16.0, |r| pxfm::f_tgamma(r.a)),
        // The specification sets no bound. Below zero, large terms cancel.
        F::new("lgamma(a)", 4.0, 16.0, |r| libm::lgamma(r.a)).only(|r| r.a.is_sign_positive()),
        F::new("lgamma(a)", 4.0, 16.0, |r| libm::lgamma(r.a)).absolute_below(8.0),
        F::exact("lgamma_r(a, &i), i", |r| match r.a {
            ..=0.0 if r.a.fract() == 0.0 => 0.0,
            _ => libm::lgamma_r(r.a).1.into(),
        })
        .only(|r| r.a.is_finite()),
    ];
    check(&ALL, "", &functions);
}

#[test]
fn rounding_and_choosing_are_exact() {
    let functions = [
        F::exact("floor(a)", |r| r.a.floor()),
        F::exact("ceil(a)", |r| r.a.ceil()),
        F::exact("trunc(a)", |r| r.a.trunc()),
        F::exact("round(a)", |r| r.a.round()),
        F::exact("rint(a)", |r| r.a.round_ties_even()),
        F::exact("fract(a, &t)", |r| reference::fract(r.format, r.a)),
        F::exact("fract(a, &t), t", |r| r.a.floor()),
        F::exact("modf(a, &t)", |r| libm::modf(r.a).0),
        F::exact("modf(a, &t), t", |r| r.a.trunc()),
        F::exact("fabs(a)", |r| r.a.abs()),
        F::exact("sign(a)", |r| reference::sign(r.a)),
        F::exact("copysign(a, b)", |r| r.a.copysign(r.b)).only(|r| !r.b.is_nan()),
        F::exact("nextafter(a, b)", |r| reference::nextafter(r.format, r.a, r.b)),
        F::exact("fdim(a, b)", |r| libm::fdim(r.a, r.b)),
        F::exact("fmin(a, b)", |r| r.a.min(r.b)).either_zero(),
        F::exact("fmax(a, b)", |r| r.a.max(r.b)).either_zero(),
        F::exact("minmag(a, b)", |r| reference::minmag(r.a, r.b)).either_zero(),
        F::exact("maxmag(a, b)", |r| reference::maxmag(r.a, r.b)).either_zero(),
        F::exact("isless(a, b)", |r| (r.a < r.b).into()),
        F::exact("isgreaterequal(a, b)", |r| (r.a >= r.b).into()),
        F::exact("isequal(a, b)", |r| (r.a == r.b).into()),
    ];
    check(&ALL, "", &functions);
}

/// The workarounds are forced on, since the processor decides whether lavapipe needs them.
#[test]
fn whole_numbers_need_no_instruction_of_their_own() {
    let functions = [
        F::exact("floor(a)", |r| r.a.floor()),
        F::exact("ceil(a)", |r| r.a.ceil()),
        F::exact("trunc(a)", |r| r.a.trunc()),
        F::exact("rint(a)", |r| r.a.round_ties_even()),
        F::exact("rint((T)n / 2)", |r| (r.format.round(r.n.into()) / 2.0).round_ties_even()),
    ];
    let case = Case::default().env("VKCL_QUIRKS", "bad_round_32,bad_round_64");
    check_in(case, &[FLOAT, DOUBLE], "", &functions);
}

#[test]
fn relaxed_functions_still_round_to_whole_numbers() {
    let functions = [
        F::exact("floor(a)", |r| r.a.floor()),
        F::exact("trunc(a)", |r| r.a.trunc()),
        F::exact("rint(a)", |r| r.a.round_ties_even()),
    ];
    let functions = functions.map(|f| f.only(|r| (0.1..1e30).contains(&r.a.abs())).either_zero());
    let case = Case::default().env("VKCL_QUIRKS", "bad_round_32,bad_round_64");
    check_in(case, &[FLOAT, DOUBLE], "-cl-fast-relaxed-math", &functions);
}

#[test]
fn scaling_remainders_and_fma_are_exact() {
    let functions = [
        F::exact("ldexp(a, n)", |r| reference::scale(r.a, r.n)),
        F::exact("frexp(a, &i)", |r| libm::frexp(r.a).0),
        F::exact("frexp(a, &i), i", |r| libm::frexp(r.a).1.into()),
        F::exact("logb(a)", |r| reference::exponent(r.a)),
        F::exact("clamp(ilogb(a), -2000, 2000)", |r| {
            if r.a.is_nan() { 2000.0 } else { reference::exponent(r.a).clamp(-2000.0, 2000.0) }
        }),
        F::exact("fmod(a, b)", |r| r.a % r.b),
        F::exact("remainder(a, b)", |r| libm::remainder(r.a, r.b)),
        F::exact("remquo(a, b, &i), i", |r| reference::quotient(r.a, r.b)),
        F::exact("fma(a, b, c)", |r| reference::fma(r.format, r.a, r.b, r.c)),
    ];
    check(&ALL, "", &functions);
}

fn is_moderate(r: Row) -> bool {
    [r.a, r.b].iter().all(|x| (0.1..3.0).contains(&x.abs()))
}

#[test]
fn operators_keep_their_bounds() {
    let functions = [
        F::exact("a + b", |r| r.a + r.b),
        F::exact("a * b", |r| r.a * r.b),
        F::exact("b - ((a + b) - a)", |r| r.b - r.format.round(r.format.round(r.a + r.b) - r.a))
            .only(is_moderate),
        F::exact("fma(a, b, -(a * b))", |r| libm::fma(r.a, r.b, -r.format.round(r.a * r.b)))
            .only(is_moderate),
        F::exact("a - (float)a", |r| r.a - FLOAT.round(r.a)).only(is_moderate),
        F::exact("a * 0 + 0", |r| r.a * 0.0 + 0.0),
        F::new("a / b", 1.0, 2.5, |r| r.a / r.b).exact_for_double(),
        F::new("1 / a", 1.0, 2.5, |r| 1.0 / r.a).exact_for_double(),
    ];
    check(&ALL, "", &functions);
}

/// Vulkan promises neither of these, whatever the driver at hand does.
#[test]
fn division_and_roots_need_only_the_accuracy_that_vulkan_promises() {
    let functions = [
        F::new("a / b", 1.0, 2.5, |r| r.a / r.b).exact_for_double(),
        // These quotients are the nearest to ties.
        F::new("1 / nextafter((T)2, -a)", 1.0, 2.5, |r| {
            1.0 / reference::nextafter(r.format, 2.0, -r.a)
        })
        .exact_for_double(),
        F::new("sqrt(a)", 1.5, 2.0, |r| r.a.sqrt()).exact_for_double(),
        F::new("rsqrt(a)", 1.0, 2.0, |r| pxfm::f_rsqrt(r.a)),
    ];
    let case = Case::default().env("VKCL_DISABLE", "exact_divide_64,accurate_roots");
    check_in(case, &ALL, "", &functions);
}

#[test]
fn an_option_makes_division_and_roots_of_floats_exact() {
    let functions = [
        F::exact("a / b", |r| r.a / r.b),
        F::exact("1 / a", |r| 1.0 / r.a),
        F::exact("a / 7", |r| r.a / 7.0),
        F::exact("({ T3 v = (T3)(c, a, b); v /= b; v.y; })", |r| r.a / r.b),
        F::exact("sqrt(a)", |r| r.a.sqrt()),
        F::exact("sqrt((T2)(a, b)).y", |r| r.b.sqrt()),
        F::exact("a / sqrt(b)", |r| r.a / FLOAT.round(r.b.sqrt())),
        F::exact("sqrt(as_float(as_int(1.0f) + n % 4096))", |r| {
            FLOAT.step(1.0, (r.n % 4096).into()).sqrt()
        }),
    ];
    check(&[FLOAT], "-cl-fp32-correctly-rounded-divide-sqrt", &functions);
}

/// A driver's algebra is apt to forget -0 and NaN, when it knows that a value is "not negative".
#[test]
fn special_values_survive_what_follows_a_function() {
    let rough = |text, reference| F::new(text, 4.0, 16.0, reference);
    let functions = [
        rough("pow(a, (T)0.5f)", |r| r.a.powf(0.5)),
        rough("pow(a, (T)-0.5f)", |r| r.a.powf(-0.5)),
        rough("pow(a, (T)1)", |r| r.a),
        rough("pow(a, (T)-1)", |r| r.a.recip()),
        rough("pown(a, 0)", |_| 1.0),
        rough("rootn(a, 2)", |r| reference::rootn(r.a, 2)),
        rough("fabs(sqrt(a))", |r| r.a.sqrt().abs()),
        rough("fabs(rsqrt(a))", |r| r.a.sqrt().recip().abs()),
        rough("fabs(floor(sqrt(a * 0)))", |r| (r.a * 0.0).abs()),
        rough("sqrt(a) + 0", |r| r.a.sqrt() + 0.0),
        rough("0 - fabs(a)", |r| 0.0 - r.a.abs()),
        rough("-(a - b)", |r| -(r.a - r.b)),
        rough("a / a", |r| r.a.signum() * r.a / r.a.abs()),
        F::exact("sqrt(a) >= 0", |r| (r.a >= 0.0).into()),
        F::exact("a * a >= 0", |r| (!r.a.is_nan()).into()),
        F::exact("fabs(a) >= 0", |r| (!r.a.is_nan()).into()),
        F::exact("fabs(a) > -1", |r| (!r.a.is_nan()).into()),
        F::exact("-fabs(a) <= 2", |r| (!r.a.is_nan()).into()),
        F::exact("fmax(fabs(a), fabs(b)) >= -4", |r| (!r.a.max(r.b).is_nan()).into()),
        F::exact("(a > a) * b", |r| 0.0 * r.b),
        F::exact("copysign(a * 0, 1) * -3", |r| (r.a * 0.0).abs() * -3.0),
        F::exact("copysign(a * INFINITY, 1) * 2", |r| (r.a * f64::INFINITY).abs()),
        F::exact("fabs(a * 0) * -3", |r| (r.a * 0.0).abs() * -3.0),
        F::exact("fabs(a * -0.0f) * -3", |r| (r.a * 0.0).abs() * -3.0),
        F::exact("fmin(fmax(a, (T)NAN), (T)2)", |r| r.a.min(2.0)),
        F::exact("a < 2 ? -a : 1 - a", |r| -r.a).only(|r| r.a < 2.0),
        F::exact("fmin(step(a, a), (T)0) * a + 2", |r| 0.0 * r.a + 2.0),
        F::exact("!(a < b)", |r| (r.a >= r.b || r.a.is_nan() || r.b.is_nan()).into()),
        F::exact("a - b == 0", |r| (r.a - r.b == 0.0).into()).only(|r| r.a.abs() > 0.1),
        F::exact("sqrt(a) != sqrt(a)", |r| r.a.sqrt().is_nan().into()),
        F::exact("fmax(sqrt(a), 0) == 0", |r| (r.a <= 0.0 || r.a.is_nan()).into()),
        F::exact("fmin(fmax(a, 0), 1)", |r| if r.a.is_nan() { 0.0 } else { r.a.clamp(0.0, 1.0) })
            .either_zero(),
        F::exact("fmax(fmin(a, 1), 0)", |r| if r.a.is_nan() { 1.0 } else { r.a.clamp(0.0, 1.0) })
            .either_zero(),
        F::exact("a < b ? a : b", |r| if r.a < r.b { r.a } else { r.b }),
        F::exact("a < 0 ? -a : a", |r| if r.a < 0.0 { -r.a } else { r.a }),
    ];
    let is_normal = |r: Row| [r.a, r.b].iter().all(|&x| x == 0.0 || x.is_nan() || x.abs() > 1e-4);
    check(&ALL, "", &functions.map(|function| function.only(is_normal)));
}

#[test]
fn sums_and_products_are_the_same_when_written_as_fma() {
    let functions = [
        F::exact("a + b", |r| r.a + r.b),
        F::exact("a - b", |r| r.a - r.b),
        F::exact("a * b", |r| r.a * r.b),
    ];
    check_in(Case::default().env("VKCL_QUIRKS", "slow_strictness"), &ALL, "", &functions);
}

#[test]
fn half_prefixed_functions_keep_their_bound_and_special_values() {
    let rough = |text, reference| F::new(text, 0.0, 8192.0, reference);
    let bounded = |r: Row| r.a.abs() <= 65536.0 || !r.a.is_finite();
    let functions = [
        rough("half_sin(a)", |r| r.a.sin()).only(bounded),
        rough("half_cos(a)", |r| r.a.cos()).only(bounded),
        rough("half_tan(a)", |r| r.a.tan()).only(bounded),
        rough("half_exp(a)", |r| r.a.exp()),
        rough("half_exp2(a)", |r| r.a.exp2()),
        rough("half_exp10(a)", |r| 10f64.powf(r.a)),
        rough("half_log(a)", |r| r.a.ln()),
        rough("half_log2(a)", |r| r.a.log2()),
        rough("half_log10(a)", |r| r.a.log10()),
        rough("half_powr(a, b)", |r| reference::powr(r.a, r.b)),
        rough("half_sqrt(a)", |r| r.a.sqrt()),
        rough("half_rsqrt(a)", |r| r.a.sqrt().recip()),
        rough("half_recip(a)", |r| r.a.recip()),
        rough("half_divide(a, b)", |r| r.a / r.b),
    ];
    check(&[FLOAT], "", &functions);
}

#[test]
fn relaxed_and_native_functions_are_roughly_right() {
    let rough = |text, reference| F::new(text, 0.0, 8192.0, reference).absolute_below(1.0);
    let functions = [
        rough("sin(a) + native_cos(b)", |r| r.a.sin() + r.b.cos()),
        rough("cos(a) + native_sin(b)", |r| r.a.cos() + r.b.sin()),
        // Each is a quotient of two numbers that may be 2^-11 out.
        rough("(tan(a / 4) + native_tan(b / 4)) / 4", |r| {
            ((r.a / 4.0).tan() + (r.b / 4.0).tan()) / 4.0
        }),
        rough("exp(a) + native_exp(b)", |r| r.a.exp() + r.b.exp()),
        rough("exp10(a) + native_exp10(b)", |r| 10f64.powf(r.a) + 10f64.powf(r.b)),
        rough("log(fabs(a)) + native_log(fabs(b))", |r| (r.a * r.b).abs().ln()),
        rough("log10(fabs(a)) + native_log10(fabs(b))", |r| (r.a * r.b).abs().log10()),
        rough("powr(fabs(a), b) + native_powr(fabs(a), b)", |r| 2.0 * r.a.abs().powf(r.b)),
        rough("pow(a, trunc(b))", |r| r.a.powf(r.b.trunc())),
        rough("pown(a, b)", |r| r.a.powi(r.b as i32)),
        rough("rootn(a, (int)b | 1)", |r| reference::rootn(r.a, r.b as i32 | 1)),
        rough("native_divide(a, b) * native_recip(b)", |r| r.a / r.b / r.b),
        rough("sinh(a) + cosh(a) * tanh(b)", |r| r.a.sinh() + r.a.cosh() * r.b.tanh()),
    ];
    check(&[FLOAT], "-cl-fast-relaxed-math", &functions.map(|function| function.only(is_moderate)));
}

#[test]
fn relaxed_exponentials_keep_their_bound_near_zero() {
    let functions = [
        F::new("exp(a / 32)", 0.0, 3.0, |r| (r.a / 32.0).exp()),
        F::new("exp2(a / 32)", 0.0, 3.0, |r| (r.a / 32.0).exp2()),
    ];
    let is_small = |r: Row| r.a.abs() < 8.0;
    check(&[FLOAT], "-cl-fast-relaxed-math", &functions.map(|function| function.only(is_small)));
}
