// Exponentials: 2^n times the exponential of a small rest.

// Beyond this, exp has overflowed or underflowed, even with the factors that callers apply.
#define EXP_LIMIT PICK(128.0f, 800.0)

// x, brought within ±limit. NaN stays.
static real confine(real x, real limit) { return fabs(x) > limit ? copysign(limit, x) : x; }

// 2^n * exp(r), for |r| <= ln(2) / 2, where `sum` is n + ROUNDER. If n is out of range, r is unused.
static real scaled_exp(real r, real sum) {
    real m = MAD(MAD(exp_poly(r), r, 1), r, 1), n = sum - ROUNDER;
    if (fabs(n) < BIAS - 1) return AS_REAL(AS_WORD(m) + (AS_WORD(sum) << FRACTION_BITS));
    real limit = n < 0 ? (real)0 : (real)INFINITY;
    return fabs(n) > SCALE_LIMIT ? limit : scale(m, rounded_int(sum));
}

// The pair p for which exp(x) is 2^n * (1 + p), where |x| <= EXP_LIMIT.
static real2 exp_parts(real2 x, int *n) {
    real sum = mad(x.hi, LOG2E_HI, ROUNDER), whole = sum - ROUNDER;
    *n = rounded_int(sum);
    real head = mad(whole, -LN2_HI, x.hi), tail = mad(whole, -LN2_LO, x.lo);
    real r = head + tail;
    return pair(head, mad(r * r, exp_poly(r), tail));
}

// The m near 1 for which exp(x) is m * 2^n, for any pair x.
static real exp_significand(real2 x, int *n) {
    real2 p = exp_parts(pair(confine(x.hi, EXP_LIMIT), fabs(x.hi) > EXP_LIMIT ? (real)0 : x.lo), n);
    real2 sum = ordered_sum((real)1, p.hi);
    return sum.hi + (sum.lo + p.lo);
}

LANEWISE real exp2(real x) {
#if PRECISION == 24
    // Relaxed math allows no more error near zero, where lavapipe's instruction is 3.07 ulp out.
    if (__has_accurate_exp2()) return native_exp2(x);
#endif
    real sum = x + ROUNDER;
    return scaled_exp((x - (sum - ROUNDER)) * LN2, sum);
}

#if PRECISION == 24
// 2^(x * factor - halvings), given a fused `mad`. Infinities pass if the factor's parts agree in sign.
static float product_exp2(float x, float2 factor, int halvings) {
    float offset = ROUNDER + (BIAS - halvings);
    float biased = min(max(mad(x, factor.hi, offset), ROUNDER + 1), ROUNDER + 2 * BIAS);
    float rest = mad(x, factor.lo, mad(x, factor.hi, offset - biased));
    return exp2(rest) * as_float(as_uint(biased) << FRACTION_BITS);
}
#endif

// exp(x) / 2^halvings, with no early overflow.
static real halved_exp(real x, int halvings) {
#if PRECISION == 24
    if (__has_accurate_exp2() && FUSED) return product_exp2(x, pair(LOG2E_HI, LOG2E_LO), halvings);
#endif
    real sum = mad(x, LOG2E_HI, ROUNDER), whole = sum - ROUNDER;
    return scaled_exp(mad(whole, -LN2_LO, mad(whole, -LN2_HI, x)), sum - halvings);
}

LANEWISE real exp(real x) {
#if PRECISION == 24
    float power = x * LOG2E_HI;
    if (__has_relaxed_math() && __has_accurate_exp2()) return native_exp2(power);
    if (__has_accurate_exp2() && FUSED) {
        // Makes up for the rounding of `power`. That gives NaN at infinities, which `max` drops.
        float rough = native_exp2(power), rest = mad(power, -LN2_LO, mad(power, -LN2_HI, x));
        return max(mad(rough, rest, rough), rough * 0.5f);
    }
#endif
    return halved_exp(x, 0);
}

LANEWISE real exp10(real x) {
#if PRECISION == 24
    if (__has_relaxed_math()) return native_exp2(x * LOG2_10_HI);
    if (__has_accurate_exp2() && FUSED) return product_exp2(x, pair(LOG2_10_HI, LOG2_10_LO), 0);
#endif
    real sum = mad(x, LOG2_10_HI, ROUNDER), whole = sum - ROUNDER;
    return scaled_exp(mad(whole, -LOG10_2_LO, mad(whole, -LOG10_2_HI, x)) * LN10, sum);
}

LANEWISE real expm1(real x) {
    // Below the first bound the result is -1. Above the second it overflows, with n <= BIAS + 1.
    real highest = PICK(89.0f, 710.0);
    real bounded = x < -40 ? (real)-40 : x > highest ? highest : x;
    int n;
    real2 p = exp_parts(pair(bounded, (real)0), &n);
    real power = POW2(n - 1);
    real result = mad(power, p.lo, mad(power, p.hi, power - 0.5f)) * 2;
    return fabs(x) < POW2(-PRECISION) ? x : result;
}
