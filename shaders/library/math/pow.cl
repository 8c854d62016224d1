// Powers: exp(y * log|x|), with the product carried in a pair.

// |x|^y, for an x that is not NaN and a finite y that is not zero.
static real magnitude_power(real x, real2 y) {
    int n;
    real m = exp_significand(pair_product(log_pair(x), y), &n);
    real limit = is_zero(x) == has_sign(y.hi) ? (real)INFINITY : (real)0;
    real result = scale(m, n);
    return is_ordinary(x) ? result : limit;
}

// |x|^y, where neither is NaN and y is not zero. By 2^64, any power but those of 1 is 0 or infinite.
static real magnitude_power(real x, real y) {
#if PRECISION == 24
    if (__has_relaxed_math()) return native_exp2(y * native_log2(fabs(x)));
#endif
    return magnitude_power(x, pair(confine(y, (real)0x1p64f), (real)0));
}

// Whether x^y is quicker as a product, and as accurate.
static bool is_small_constant_power(real y) {
    return __is_constant(y) && !LOSES_DENORMALS && ((y == 1) | (y == 2) | (y == 3) | (y == 4));
}

static real small_power(real x, real y) {
    real square = x * x;
    return y == 1 ? x : y == 2 ? square : y == 3 ? square * x : square * square;
}

LANEWISE real pow(real x, real y) {
    if (is_small_constant_power(y)) return small_power(x, y);
    real result = magnitude_power(x, y);
    bool whole = trunc(y) == PICK(y, settle_denormal(y));
    bool odd = whole & (trunc(y * 0.5f) != y * 0.5f);
    result = odd ? flip_sign(result, x) : result;
    bool invalid = (has_sign(x) & is_ordinary(x) & !whole) | is_nan(x) | is_nan(y);
    result = invalid ? (real)NAN : result;
    return (x == 1) | is_zero(y) ? (real)1 : result;
}

LANEWISE real powr(real x, real y) {
    real result = is_zero(y) ? (real)1 : magnitude_power(x, y);
    bool undefined = (is_zero(y) & !is_ordinary(x)) | ((x == 1) & is_infinite(y));
    bool invalid = (has_sign(x) & !is_zero(x)) | is_nan(x) | is_nan(y);
    return undefined | invalid ? (real)NAN : result;
}

LANEWISE real pown(real x, int n) {
    if (is_small_constant_power((real)n)) return small_power(x, (real)n);
    real2 y = PICK(ordered_sum((real)(n & ~255), (real)(n & 255)), pair((real)n, (real)0));
    real result = magnitude_power(x, y);
    result = (n & 1) != 0 ? flip_sign(result, x) : result;
    return n == 0 ? (real)1 : is_nan(x) ? (real)NAN : result;
}

LANEWISE real rootn(real x, int n) {
    real y = moderate_divide((real)1, (real)n);
    real result = magnitude_power(x, pair(y, residual((real)1, y, (real)n) * y));
    bool odd = (n & 1) != 0;
    result = odd ? flip_sign(result, x) : result;
    return (n == 0) | is_nan(x) | (has_sign(x) & !is_zero(x) & !odd) ? (real)NAN : result;
}
