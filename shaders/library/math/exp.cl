// Exponentials: 2^n times the exponential of a small rest.

// Beyond this, exp has overflowed or underflowed, even with the factors that callers apply.
#define EXP_LIMIT PICK(128.0f, 800.0)

// x, brought within ±limit. NaN stays.
static real confine(real x, real limit) { return fabs(x) > limit ? copysign(limit, x) : x; }

// 2^n * exp(r), for |r| <= ln(2) / 2.
static real scaled_exp(real r, int n) { return scale(MAD(MAD(exp_poly(r), r, 1), r, 1), n); }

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

#if PRECISION == 24
// 2^(x * factor), by the device's Exp2. Both parts of the factor are positive, so infinities pass.
static float device_exp(float x, float2 factor) {
    float offset = ROUNDER + BIAS;
    float biased = min(max(mad(x, factor.hi, offset), ROUNDER + 1), ROUNDER + 2 * BIAS);
    float rest = mad(x, factor.lo, mad(x, factor.hi, offset - biased));
    return native_exp2(rest) * as_float(as_uint(biased) << FRACTION_BITS);
}
#endif

LANEWISE real exp(real x) {
#if PRECISION == 24
    if (__has_relaxed_math()) return native_exp2(x * LOG2E_HI);
    if (__has_accurate_exp2() && FUSED) return device_exp(x, pair(LOG2E_HI, LOG2E_LO));
#endif
    x = confine(x, EXP_LIMIT);
    real sum = mad(x, LOG2E_HI, ROUNDER), whole = sum - ROUNDER;
    return scaled_exp(mad(whole, -LN2_LO, mad(whole, -LN2_HI, x)), rounded_int(sum));
}

LANEWISE real exp2(real x) {
#if PRECISION == 24
    if (__has_relaxed_math() || __has_accurate_exp2()) return native_exp2(x);
#endif
    x = confine(x, (real)SCALE_LIMIT);
    real sum = x + ROUNDER;
    return scaled_exp((x - (sum - ROUNDER)) * LN2, rounded_int(sum));
}

LANEWISE real exp10(real x) {
#if PRECISION == 24
    if (__has_relaxed_math()) return native_exp2(x * LOG2_10_HI);
    if (__has_accurate_exp2() && FUSED) return device_exp(x, pair(LOG2_10_HI, LOG2_10_LO));
#endif
    x = confine(x, EXP_LIMIT * 0.5f);
    real sum = mad(x, LOG2_10_HI, ROUNDER), whole = sum - ROUNDER;
    return scaled_exp(mad(whole, -LOG10_2_LO, mad(whole, -LOG10_2_HI, x)) * LN10, rounded_int(sum));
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
