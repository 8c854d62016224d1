// Arithmetic in twice the precision. A pair is a `real2` that stands for the sum `hi + lo`.

static real2 pair(real hi, real lo) { return (real2)(lo, hi); }

// a + b, exactly, where a is zero or has an exponent no less than that of b.
static real2 ordered_sum(real a, real b) {
    real sum = a + b;
    return pair(sum, b - (sum - a));
}

static real2 exact_sum(real a, real b) {
    real sum = a + b;
    real from_b = sum - a;
    return pair(sum, (a - (sum - from_b)) + (b - from_b));
}

// x, rounded to half of its bits.
static real upper_half(real x) {
    word unit = (word)1 << ((PRECISION + 1) / 2);
    return AS_REAL((AS_WORD(x) + unit / 2) & -unit);
}

// a * b, exactly. Without a fused `mad`, it is Dekker's sum of the products of halves.
static real2 exact_product(real a, real b) {
    real product = a * b;
    if (FUSED) return pair(product, mad(a, b, -product));
    real a1 = upper_half(a), a0 = a - a1;
    real b1 = upper_half(b), b0 = b - b1;
    return pair(product, a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0);
}

// c - a * b, with nothing lost when the two cancel.
static real residual(real c, real a, real b) {
    if (FUSED) return mad(-a, b, c);
    real2 product = exact_product(a, b);
    return c - product.hi - product.lo;
}

static real2 pair_product(real2 a, real b) {
    real2 product = exact_product(a.hi, b);
    return pair(product.hi, mad(a.lo, b, product.lo));
}

static real2 pair_product(real2 a, real2 b) {
    real2 product = pair_product(a, b.hi);
    return pair(product.hi, mad(a.hi, b.lo, product.lo));
}

// The sum of two pairs whose high parts suit `ordered_sum`.
static real2 ordered_pair_sum(real2 a, real2 b) {
    real2 sum = ordered_sum(a.hi, b.hi);
    return pair(sum.hi, sum.lo + (a.lo + b.lo));
}

// The neighbour of x.hi on the side of x.lo.
static real step_towards_low(real2 x) {
    return AS_REAL(AS_WORD(x.hi) + (has_sign(x.hi) == has_sign(x.lo) ? 1 : -1));
}

// An exact sum, rounded to odd. Rounding that to fewer bits is as good as rounding the sum.
static real round_to_odd(real2 x) {
    return (fabs(x.lo) > 0) & ((AS_WORD(x.hi) & 1) == 0) ? step_towards_low(x) : x.hi;
}
