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
    T __whole_up(T x) IR("unary.ceil"); \
    T __whole_down(T x) IR("unary.floor");
WHOLE(float)
WHOLE(double)
#undef WHOLE

static float __whole_rtp(float x) { return __whole_up(x); }
static float __whole_rtn(float x) { return __whole_down(x); }

// Subnormal doubles must not count as zero, though some drivers flush them.
static bool __is_subnormal(double x) { return __magnitude_bits(x) - 1 < as_ulong(DBL_MIN) - 1; }
static double __whole_rtp(double x) { return __is_subnormal(x) ? !signbit(x) : __whole_up(x); }
static double __whole_rtn(double x) { return __is_subnormal(x) ? -signbit(x) : __whole_down(x); }

// Where FROM cannot hold TO's maximum it rounds up, to the first number that is too large.
#define SATURATE(TO, FROM, DIGITS) \
    CONVERSION(TO, _sat)(FROM x) { \
        FROM raised = __greater(x, (FROM)MIN_OF(TO)), top = (FROM)MAX_OF(TO); \
        TO bounded = BITS_OF(TO) < DIGITS ? (TO)__lesser(raised, top) \
                                          : x >= top ? MAX_OF(TO) : (TO)raised; \
        return (MIN_OF(TO) != 0) & (x != x) ? (TO)0 : bounded; \
    }

#define ROUNDED(suffix, TO, FROM, whole) \
    CONVERSION(TO, suffix)(FROM x) { return (TO)whole; } \
    CONVERSION(TO, _sat##suffix)(FROM x) { return convert_##TO##_sat(whole); }

#define INTEGER_FROM_FLOAT(TO, FROM, wide) \
    CAST(, ROUND_ZERO, TO, FROM) \
    ROUNDED(_rtz, TO, FROM, x) \
    ROUNDED(_rte, TO, FROM, __whole_rte(wide)) \
    ROUNDED(_rtp, TO, FROM, __whole_rtp(wide)) \
    ROUNDED(_rtn, TO, FROM, __whole_rtn(wide))

#define TO_INTEGER(TO, S, U) \
    EACH_INTEGER(INTEGER_FROM_INTEGER, TO) \
    SATURATE(TO, float, FLT_MANT_DIG) \
    SATURATE(TO, double, DBL_MANT_DIG) \
    CONVERSION(TO, _sat)(half x) { return convert_##TO##_sat((float)x); } \
    INTEGER_FROM_FLOAT(TO, half, __half_to_float(as_ushort(x))) \
    INTEGER_FROM_FLOAT(TO, float, x) \
    INTEGER_FROM_FLOAT(TO, double, x)
EACH_SIZED_INTEGER(TO_INTEGER)

#undef TO_INTEGER
#undef INTEGER_FROM_FLOAT
#undef ROUNDED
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
