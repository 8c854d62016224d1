// Hyperbolic functions and their inverses.

// (exp(a) + sign * exp(-a)) / 2, for a >= 0, with no early overflow.
static real half_exp_sum(real a, real sign) {
    real rising = halved_exp(a, 1);
    return mad(moderate_divide((real)1, rising), sign * 0.25f, rising);
}

LANEWISE real cosh(real x) { return half_exp_sum(fabs(x), (real)1); }

LANEWISE real sinh(real x) {
    real a = fabs(x), z = x * x;
    real result = a < 1 ? mad(a * z, sinh_poly(z), a) : half_exp_sum(a, (real)-1);
    return along_diagonal(x, copysign(result, x));
}

// The argument's rounding error grows with it, but the term that it affects shrinks faster.
static real far_tanh(real a) {
    return MAD(moderate_divide((real)1, exp2(a * (2 * LOG2E_HI)) + 1), -2, 1);
}

LANEWISE real tanh(real x) {
    real a = fabs(x), z = x * x;
    real result = a < 0.625f ? mad(a * z, tanh_poly(z), a) : far_tanh(a);
    return along_diagonal(x, copysign(result, x));
}

// From here on, asinh(a) and acosh(a) both round as log(2 * (1 + a)) does.
#define HYPERBOLIC_ASYMPTOTE POW2(PRECISION + 2)

// log(1 + t), or the asymptote for a large a.
static real log1p_or_asymptote(real t, real a) {
    bool large = a > HYPERBOLIC_ASYMPTOTE;
    real result = finite_log1p(large ? a : t, large ? 1 : 0);
    return is_finite(a) ? result : a;
}

LANEWISE real asinh(real x) {
    real a = fabs(x);
    real t = mad(a, moderate_divide(a, 1 + sqrt(MAD(a, a, 1))), a);
    return along_diagonal(x, copysign(log1p_or_asymptote(t, a), x));
}

LANEWISE real acosh(real x) {
    real t = x - 1;
    real result = log1p_or_asymptote(t + sqrt(mad(t, t, t + t)), x);
    return x < 1 ? (real)NAN : result;
}

LANEWISE real atanh(real x) {
    real a = fabs(x), twice = a + a;
    real result = finite_log1p(mad(twice, moderate_divide(a, 1 - a), twice), 0) * 0.5f;
    result = a < 1 ? result : a == 1 ? (real)INFINITY : (real)NAN;
    return along_diagonal(x, copysign(result, x));
}
