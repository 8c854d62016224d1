// The error function and its complement.

LANEWISE real erf(real x) {
    real a = fabs(x);
    real result = a >= 1 ? 1 - exp2(erf_tail_poly(min(a, PICK(4.0f, 6.0)) - 1))
                         : a * erf_poly(a * a);
    return through_origin(x, TWO_OVER_SQRT_PI, copysign(result, x));
}

LANEWISE real erfc(real x) {
    real a = confine(fabs(x), PICK(10.5f, 27.5));
    real inverse = moderate_divide((real)1, a + 3);
    real factor = erfc_poly((a - 3) * inverse) * inverse;
    int n;
    real m = exp_significand(exact_product(-a, a), &n);
    real result = scale(m * factor, n);
    result = x < 0 ? 2 - result : result;
    return a < POW2(-PRECISION - 1) ? (real)1 : result;
}
