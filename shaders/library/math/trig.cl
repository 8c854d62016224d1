// Sine, cosine and tangent: of |x| as a number of quarter turns and a rest within about ±pi/4.

// Up to here, pi in three parts is enough to find the rest.
#define MODERATE_ANGLE PICK(0x1p17f, 0x1p31)

// Four words of 1 / (2 pi), from the i-th. A float's few need no table in memory.
#if PRECISION == 24
static uint4 turn_window(uint i) {
    uint4 words = (uint4)(TURN_0, TURN_1, TURN_2, TURN_3);
    words = i > 0 ? (uint4)(TURN_1, TURN_2, TURN_3, TURN_4) : words;
    words = i > 1 ? (uint4)(TURN_2, TURN_3, TURN_4, TURN_5) : words;
    words = i > 2 ? (uint4)(TURN_3, TURN_4, TURN_5, TURN_6) : words;
    return i > 3 ? (uint4)(TURN_4, TURN_5, TURN_6, TURN_7) : words;
}
#else
static ulong4 turn_window(ulong i) {
    return (ulong4)(turn_words[i], turn_words[i + 1], turn_words[i + 2], turn_words[i + 3]);
}
#endif

// The word that starts `shift` bits into two.
static word word_within(word high, word low, int shift) {
    return high << shift | low >> 1 >> (WORD_BITS - 1 - shift);
}

// The fraction of a / (2 pi) as two words, for a large a (Payne and Hanek, 1983). Bits of the
// constant that give whole turns are skipped.
static PASTE(word, 2) fraction_of_turn(real a) {
    word one = (word)1 << FRACTION_BITS;
    word m = (AS_WORD(a) & (one - 1)) | one;
    int start = max((int)(AS_WORD(a) >> FRACTION_BITS) - BIAS - FRACTION_BITS + WORD_BITS, 0);
    PASTE(word, 4) words = turn_window((word)((uint)start / WORD_BITS));
    int shift = start & (WORD_BITS - 1);
    word first = word_within(words.s0, words.s1, shift);
    word second = word_within(words.s1, words.s2, shift);
    word third = word_within(words.s2, words.s3, shift);
    word middle = m * second, low = middle + mul_hi(m, third);
    return (PASTE(word, 2))(low, m * first + mul_hi(m, second) + (low < middle));
}

static real reduce_huge_angle(real a, int *quarters) {
    PASTE(word, 2) turn = fraction_of_turn(a);
    word nearest = (turn.hi + (SIGN_BIT >> 2)) >> (WORD_BITS - 2);
    *quarters = (int)nearest;
    word high = turn.hi - (nearest << (WORD_BITS - 2));

    // The signed rest, in half turns, as three pieces that each convert exactly.
    int spare = WORD_BITS - PRECISION;
    real first = (real)((signed_word)high >> spare) * POW2(1 - PRECISION);
    real second = (real)(word_within(high, turn.lo, PRECISION) >> spare) * POW2(1 - 2 * PRECISION);
    real third = (real)(turn.lo & (((word)1 << 2 * spare) - 1)) * POW2(1 - 2 * WORD_BITS);
    real2 rest = ordered_sum(first, second);
    real angle = mad(rest.hi, PI_HI, mad(rest.lo + third, PI_HI, rest.hi * PI_LO));
    return is_finite(a) ? angle : (real)NAN;
}

static real reduce_moderate_angle(real a, int *quarters) {
    real sum = mad(a, TWO_OVER_PI, ROUNDER), whole = sum - ROUNDER;
    *quarters = rounded_int(sum);
    real rest = residual(residual(a, whole, PI_HI * 0.5f), whole, PI_LO * 0.5f);
    return mad(whole, PI_LOWEST * -0.5f, rest);
}

static real reduce_angle(real x, int *quarters) {
    real rest = reduce_moderate_angle(fabs(x), quarters);
    if (fabs(x) > MODERATE_ANGLE) rest = reduce_huge_angle(fabs(x), quarters);
    return rest;
}

// The same for an angle of pi * x, whose rest is zero only where it is exactly so.
static real reduce_half_turns(real x, int *quarters) {
    real a = fabs(x);
    a = MAD(trunc(a * 0.5f), -2, a);
    real sum = MAD(a, 2, ROUNDER);
    *quarters = rounded_int(sum);
    real rest = MAD(sum - ROUNDER, -0.5f, a);
    return mad(rest, PI_HI, rest * PI_LO);
}

// x, negated if `quarters` includes an odd number of half turns.
static real flip_on_half_turn(real x, int quarters) {
    return flip_sign(x, AS_REAL((word)quarters << (WORD_BITS - 2)));
}

// sin(r + quarters * pi / 2)
static real reduced_sin(real r, int quarters) {
    real z = r * r;
    real sine = mad(r * z, sin_poly(z), r);
    real cosine = MAD(MAD(cos_poly(z), z, -0.5f), z, 1);
    return flip_on_half_turn((quarters & 1) != 0 ? cosine : sine, quarters);
}

// tan(r + quarters * pi / 2)
static real reduced_tan(real r, int quarters) {
    real z = r * r;
    real tangent = mad(r * z, tan_poly(z), r);
    real cotangent = moderate_divide((real)-1, tangent);
    return (quarters & 1) != 0 ? cotangent : tangent;
}

real sincos(real x, real *cosine) {
#if PRECISION == 24
    if (__has_relaxed_math()) {
        *cosine = native_cos(x);
        return native_sin(x);
    }
#endif
    int quarters;
    real r = reduce_angle(x, &quarters);
    *cosine = reduced_sin(r, quarters + 1);
    return along_diagonal(x, flip_sign(reduced_sin(r, quarters), x));
}

LANEWISE real sin(real x) {
    real cosine;
    return sincos(x, &cosine);
}

LANEWISE real cos(real x) {
    real cosine;
    sincos(x, &cosine);
    return cosine;
}

LANEWISE real tan(real x) {
#if PRECISION == 24
    if (__has_relaxed_math()) return native_divide(native_sin(x), native_cos(x));
#endif
    int quarters;
    real r = reduce_angle(x, &quarters);
    return along_diagonal(x, flip_sign(reduced_tan(r, quarters), x));
}

LANEWISE real sinpi(real x) {
    int quarters;
    real r = reduce_half_turns(x, &quarters);
    real result = reduced_sin(r, quarters);
    return through_origin(x, PI_HI, flip_sign(result == 0 ? fabs(result) : result, x));
}

LANEWISE real cospi(real x) {
    int quarters;
    real r = reduce_half_turns(x, &quarters);
    real result = reduced_sin(r, quarters + 1);
    return result == 0 ? fabs(result) : result;
}

LANEWISE real tanpi(real x) {
    int quarters;
    real r = reduce_half_turns(x, &quarters);
    real exact = flip_on_half_turn((quarters & 1) != 0 ? (real)INFINITY : (real)0, quarters);
    real result = reduced_tan(r, quarters);
    return through_origin(x, PI_HI, flip_sign(r == 0 ? exact : result, x));
}
