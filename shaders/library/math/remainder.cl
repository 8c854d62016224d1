// Exact remainders, by long division with digits nearly as wide as the significand.

// Five spare bits keep a digit, guessed with an inexact reciprocal, within one of the true one.
#define DIGIT_BITS (PRECISION - 5)

// (a * 2^shift) mod b, for a and b in [1, 2) or a short division.
// `quotient` gets at least its eight low bits.
static real long_division(real a, real b, int shift, uint *quotient) {
    real inverse = moderate_divide((real)1, b);
    uint digits = 0;
    do {
        int width = min(shift, DIGIT_BITS);
        a *= POW2(width);
        real digit = mad(a, inverse, ROUNDER);
        a = residual(a, digit - ROUNDER, b);
        digits = (digits << min(width, 8)) + rounded_int(digit);
        shift -= width;
    } while (shift > 0);
    *quotient = a < 0 ? digits - 1 : digits;
    return a < 0 ? a + b : a;
}

static bool has_no_remainder(real x, real y) { return !is_finite(x) | is_nan(y) | is_zero(y); }

// Whether one digit makes the quotient, with no step near the ends of the range.
static bool is_short_division(real a, real b) {
    return (b > 0x1p-60f) & (b < 0x1p60f) & (a < b * POW2(DIGIT_BITS));
}

LANEWISE real fmod(real x, real y) {
    if (FUSED && is_short_division(fabs(x), fabs(y))) {
        uint digit;
        real rest = long_division(fabs(x), fabs(y), 0, &digit);
        return fabs(x) < fabs(y) ? x : copysign(rest, x);
    }
    int x_exponent, y_exponent;
    real a = significand(x, &x_exponent), b = significand(y, &y_exponent);
    uint quotient;
    real rest = long_division(a, b, max(x_exponent - y_exponent, 0), &quotient);
    real result = (x_exponent < y_exponent) | is_zero(x) ? x : copysign(scale(rest, y_exponent), x);
    return has_no_remainder(x, y) ? (real)NAN : result;
}

real remquo(real x, real y, int *quo) {
    int x_exponent, y_exponent;
    real a = significand(x, &x_exponent), b = significand(y, &y_exponent);
    int shift = x_exponent - y_exponent;
    uint quotient;
    real rest = long_division(a, b, max(shift, 0), &quotient);
    rest = shift < 0 ? a * 0.5f : rest;
    quotient = shift < 0 ? 0 : quotient;

    bool round_up = (rest + rest > b) | ((rest + rest == b) & ((quotient & 1) != 0));
    rest = round_up ? rest - b : rest;
    int low_bits = (quotient + round_up) & 127;

    bool unchanged = (shift < -1) | is_zero(x) | is_infinite(y);
    bool invalid = has_no_remainder(x, y);
    *quo = unchanged | invalid ? 0 : has_sign(x) == has_sign(y) ? low_bits : -low_bits;
    real result = unchanged ? PICK(settle_denormal(x), x) : flip_sign(scale(rest, y_exponent), x);
    return invalid ? (real)NAN : result;
}

LANEWISE real remainder(real x, real y) {
    int quotient;
    return remquo(x, y, &quotient);
}
