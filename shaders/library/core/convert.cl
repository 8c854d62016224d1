// convert_<type>[_sat][_<mode>]. A conversion in the mode that C's cast has is that cast. The others
// ask the device only for conversions that are exact, so they agree on every driver.

#define CONVERSION(TO, suffix) LANEWISE_AS("convert_" #TO "#" #suffix) TO convert_##TO##suffix

#define CAST(suffix, mode, TO, FROM) CONVERSION(TO, suffix)(FROM x) { return (TO)x; }

// Integer to integer, where the mode means nothing.

#define SATURATED(suffix, mode, TO, FROM) \
    CONVERSION(TO, _sat##suffix)(FROM x) { return convert_##TO##_sat(x); }

#define INTEGER_FROM_INTEGER(FROM, TO) \
    EACH_ROUNDING(CAST, TO, FROM) \
    CONVERSION(TO, _sat)(FROM x) { \
        if ((long)MIN_OF(FROM) < (long)MIN_OF(TO)) \
            x = max(x, (FROM)MIN_OF(TO)); \
        if ((ulong)MAX_OF(FROM) > (ulong)MAX_OF(TO)) \
            x = min(x, (FROM)MAX_OF(TO)); \
        return (TO)x; \
    } \
    SATURATED(_rte, ROUND_EVEN, TO, FROM) \
    EACH_DIRECTION(SATURATED, TO, FROM)

// Floating point to integer: round to a whole number, and then cast.

#define WHOLE(T) \
    T __whole_rte(T x) IR("unary.round_even"); \
    T __whole_rtp(T x) IR("unary.ceil"); \
    T __whole_rtn(T x) IR("unary.floor"); \
    static T __whole_rtz(T x) { return x; }
WHOLE(float)
WHOLE(double)
#undef WHOLE

static float __widened(half x) { return __half_to_float(as_ushort(x)); }

// A number that rounds as x does. A subnormal double must not count as zero, though some drivers
// flush it.
static float __unflushed(float x, int mode) { return x; }
static double __unflushed(double x, int mode) {
    if (__has_denormals64() || mode == ROUND_EVEN || mode == ROUND_ZERO)
        return x;
    return __magnitude_bits(x) - 1 < as_ulong(DBL_MIN) ? (signbit(x) ? -DBL_MIN : DBL_MIN) : x;
}

// Adding this leaves the nearest whole number in the low bits, with no conversion instruction.
static uint __nearest_bits(float x) { return as_uint(x + 0x1.8p23f); }
static uint __nearest_bits(double x) { return as_ulong(x + 0x1.8p52); }

// Bounding comes before rounding, so that the device can round as it converts. Where FROM cannot
// hold TO's maximum it rounds up, to the first number that is too large.
#define SATURATE(suffix, mode, TO, FROM, DIGITS) \
    CONVERSION(TO, _sat##suffix)(FROM x) { \
        bool fits = BITS_OF(TO) < DIGITS; \
        FROM top = (FROM)MAX_OF(TO), bounded = __greater(__unflushed(x, mode), (FROM)MIN_OF(TO)); \
        bounded = fits ? __lesser(bounded, top) : bounded; \
        TO whole = fits && mode == ROUND_EVEN ? (TO)__nearest_bits(bounded) \
                                              : (TO)__whole##suffix(bounded); \
        whole = !fits && x >= top ? MAX_OF(TO) : whole; \
        return (MIN_OF(TO) != 0) & (x != x) ? (TO)0 : whole; \
    } \
    CONVERSION(TO, suffix)(FROM x) { return (TO)__whole##suffix(__unflushed(x, mode)); }

#define THROUGH_FLOAT(suffix, mode, TO) \
    CONVERSION(TO, _sat##suffix)(half x) { return convert_##TO##_sat##suffix(__widened(x)); } \
    CONVERSION(TO, suffix)(half x) { return convert_##TO##suffix(__widened(x)); }

#define BY_DEFAULT(FROM, TO) \
    CAST(, ROUND_ZERO, TO, FROM) \
    CONVERSION(TO, _sat)(FROM x) { return convert_##TO##_sat_rtz(x); }

#define EACH_MODE(F, ...) F(_rte, ROUND_EVEN, __VA_ARGS__) EACH_DIRECTION(F, __VA_ARGS__)

#define TO_INTEGER(TO, S, U) \
    EACH_INTEGER(INTEGER_FROM_INTEGER, TO) \
    EACH_MODE(SATURATE, TO, float, FLT_MANT_DIG) \
    EACH_MODE(SATURATE, TO, double, DBL_MANT_DIG) \
    EACH_MODE(THROUGH_FLOAT, TO) \
    EACH_FLOAT(BY_DEFAULT, TO)
EACH_SIZED_INTEGER(TO_INTEGER)

#undef TO_INTEGER
#undef EACH_MODE
#undef BY_DEFAULT
#undef THROUGH_FLOAT
#undef SATURATE
#undef INTEGER_FROM_INTEGER
#undef SATURATED

// To floating point. `__to_<type>(x, mode)` serves the directed modes.

// Clears the bits that do not fit, converts the rest, and steps to the next number if need be.
#define FLOAT_FROM_INTEGER(TO, BITS, DIGITS, FROM, U) \
    static TO __to_##TO(FROM x, int mode) { \
        U magnitude = abs(x); \
        int dropped = max(BITS_OF(U) - DIGITS - (int)clz(magnitude), 0); \
        U kept = magnitude >> dropped << dropped; \
        BITS bits = as_##BITS((TO)kept) + (__rounds_outwards(mode, x < 0) & (kept != magnitude)); \
        return as_##TO(bits | (BITS)(x < 0) << (BITS_OF(BITS) - 1)); \
    }
FLOAT_FROM_INTEGER(float, uint, FLT_MANT_DIG, int, uint)
FLOAT_FROM_INTEGER(float, uint, FLT_MANT_DIG, uint, uint)
FLOAT_FROM_INTEGER(float, uint, FLT_MANT_DIG, long, ulong)
FLOAT_FROM_INTEGER(float, uint, FLT_MANT_DIG, ulong, ulong)
FLOAT_FROM_INTEGER(double, ulong, DBL_MANT_DIG, long, ulong)
FLOAT_FROM_INTEGER(double, ulong, DBL_MANT_DIG, ulong, ulong)
#undef FLOAT_FROM_INTEGER

static float __to_float(double x, int mode) { return as_float(__narrow(x, mode, 23, 8)); }

#define EXACT(FROM, TO) EACH_ROUNDING(CAST, TO, FROM)

#define DIRECTED(suffix, mode, TO, FROM) \
    CONVERSION(TO, suffix)(FROM x) { return __to_##TO(x, mode); }
#define INEXACT(FROM, TO) \
    CAST(, ROUND_EVEN, TO, FROM) \
    CAST(_rte, ROUND_EVEN, TO, FROM) \
    EACH_DIRECTION(DIRECTED, TO, FROM)

#define FROM_EITHER_SIGN(F, FROM, TO) F(FROM, TO) F(u##FROM, TO)

FROM_EITHER_SIGN(EXACT, char, float)
FROM_EITHER_SIGN(EXACT, short, float)
FROM_EITHER_SIGN(INEXACT, int, float)
FROM_EITHER_SIGN(INEXACT, long, float)
EXACT(half, float)
EXACT(float, float)
INEXACT(double, float)

FROM_EITHER_SIGN(EXACT, char, double)
FROM_EITHER_SIGN(EXACT, short, double)
FROM_EITHER_SIGN(EXACT, int, double)
FROM_EITHER_SIGN(INEXACT, long, double)
EACH_FLOAT(EXACT, double)

// An integer that a float cannot hold is far beyond half's range, so passing through is harmless.
#define ROUNDED(suffix, mode, FROM, VIA) \
    CONVERSION(half, suffix)(FROM x) { return as_half(__half_bits((VIA)x, mode)); }
#define TO_HALF(FROM, VIA) EACH_ROUNDING(ROUNDED, FROM, VIA)

FROM_EITHER_SIGN(EXACT, char, half)
FROM_EITHER_SIGN(TO_HALF, short, float)
FROM_EITHER_SIGN(TO_HALF, int, float)
FROM_EITHER_SIGN(TO_HALF, long, float)
EXACT(half, half)
TO_HALF(float, float)
TO_HALF(double, double)

#undef TO_HALF
#undef ROUNDED
#undef FROM_EITHER_SIGN
#undef INEXACT
#undef DIRECTED
#undef EXACT
#undef CAST
#undef CONVERSION
