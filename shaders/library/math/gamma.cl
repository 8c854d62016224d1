// The gamma function and its logarithm. Arguments from -1/2 to 3 are moved next to 2 by the
// recurrence, larger ones go through Stirling's series, and the rest are reflected.

// log(gamma(a)), for a from 3 to 2^PRECISION.
static real2 stirling(real a) {
    real inverse = moderate_divide((real)1, a);
    real series = mad(stirling_poly(inverse * inverse), inverse, STIRLING_LO);
    real2 sum = pair_product(log_pair(a), ordered_sum(a, (real)-0.5f));
    sum = ordered_pair_sum(sum, ordered_sum(-a, STIRLING_HI));
    return ordered_pair_sum(sum, pair(series, (real)0));
}

// The t in [-1/2, 1] that differs by a whole number from an x in [-1/2, 3].
static real gamma_offset(real x) { return x < 0.5f ? x : x < 1.5f ? x - 1 : x - 2; }

// log(gamma(2 + t))
static real lgamma_near_two(real t) { return t * lgamma_poly(t); }

// gamma(x) * gamma(-x), inverted, for an x that is not tiny.
static real reflection(real x) { return x * sinpi(x) * -INV_PI; }

static bool is_gamma_pole(real x) { return is_zero(x) | ((x <= -1) & (trunc(x) == x)); }

LANEWISE real tgamma(real x) {
    bool reflected = x < -0.5f;
    real a = reflected ? -x : x;
    // gamma(a) is exp(logarithm) / divisor.
    real2 logarithm = pair(lgamma_near_two(gamma_offset(a)), (real)0);
    real divisor = a < 0.5f ? along_diagonal(a, mad(a, a, a)) : a < 1.5f ? a : (real)1;
    if (a > 3) logarithm = stirling(min(a, (real)200));

    int n;
    real m = exp_significand(reflected ? -logarithm : logarithm, &n);
    real result = reflected ? scale(moderate_divide(m * divisor, reflection(x)), n)
                            : full_divide(scale(m, n), divisor);
    result = is_gamma_pole(x) ? (real)NAN : result;
    return is_zero(x) ? copysign((real)INFINITY, x) : result;
}

real lgamma_r(real x, int *sign) {
    bool reflected = x < -0.5f;
    real a = reflected ? -x : x;
    real result;
    if (a > 3) {
        real2 logarithm = a < POW2(PRECISION) ? stirling(a) : pair(a * (log_pair(a).hi - 1), (real)0);
        result = logarithm.hi + logarithm.lo;
    } else {
        real t = gamma_offset(a);
        result = lgamma_near_two(t) - (a < 1.5f ? finite_log1p(t, 0) : (real)0);
    }
    // What remains is a factor whose sign is that of the gamma function.
    real factor = reflected ? reflection(x) : a < 0.5f ? a : (real)1;
    real2 correction = log_pair(factor);
    result = (reflected ? -result : result) - correction.hi;

    bool pole = is_gamma_pole(x);
    *sign = pole ? 0 : has_sign(factor) ? -1 : 1;
    return pole | is_infinite(x) ? (real)INFINITY : result;
}

LANEWISE real lgamma(real x) {
    int sign;
    return lgamma_r(x, &sign);
}
