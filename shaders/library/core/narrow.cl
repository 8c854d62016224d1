// Conversions between floating-point formats in integer arithmetic. They are exact in every
// rounding mode, keep subnormal numbers, and need no 16-bit arithmetic.

#define ROUND_EVEN 0
#define ROUND_ZERO 1
#define ROUND_UP 2
#define ROUND_DOWN 3

// `F(suffix, mode, ...)` for each suffix of a function that rounds to nearest by default.
#define EACH_ROUNDING(F, ...) \
    F(, ROUND_EVEN, __VA_ARGS__) F(_rte, ROUND_EVEN, __VA_ARGS__) EACH_DIRECTION(F, __VA_ARGS__)
#define EACH_DIRECTION(F, ...) \
    F(_rtz, ROUND_ZERO, __VA_ARGS__) F(_rtp, ROUND_UP, __VA_ARGS__) F(_rtn, ROUND_DOWN, __VA_ARGS__)

bool __has_exact_half(void) IR("has.exact_half");

// Whether a directed mode takes an inexact number of this sign away from zero.
static bool __rounds_outwards(int mode, bool negative) {
    return mode == (negative ? ROUND_DOWN : ROUND_UP);
}

// The bits of `x` in a format with fewer bits of fraction and of exponent. A carry out of the
// fraction steps to the next exponent, or to infinity, as it should.
#define NARROW(T, U, FRACTION, BIAS) \
    static uint __narrow(T x, int mode, int fraction_bits, int exponent_bits) { \
        int top = (1 << exponent_bits) - 1; \
        uint infinity = top << fraction_bits; \
        U magnitude = __magnitude_bits(x); \
        int biased = max((int)(magnitude >> FRACTION), 1); \
        U significand = magnitude - ((U)(biased - 1) << FRACTION); \
        int exponent = biased - BIAS + (top >> 1); \
        int dropped = min(FRACTION - fraction_bits + max(1 - exponent, 0), FRACTION + 2); \
        uint kept = (max(exponent - 1, 0) << fraction_bits) + (uint)(significand >> dropped); \
        U rest = significand << (BITS_OF(U) - dropped); \
        bool outwards = __rounds_outwards(mode, signbit(x)); \
        if (mode == ROUND_EVEN) \
            kept += (rest | (kept & 1)) > (U)1 << (BITS_OF(U) - 1); \
        else \
            kept += outwards & (rest != 0); \
        if (exponent >= top) \
            kept = infinity - ((mode != ROUND_EVEN) & !outwards & isfinite(x)); \
        if (isnan(x)) \
            kept |= 1 << (fraction_bits - 1); \
        return kept | (uint)signbit(x) << (fraction_bits + exponent_bits); \
    }
NARROW(float, uint, 23, 127)
NARROW(double, ulong, 52, 1023)
#undef NARROW

static ushort __half_bits(float x, int mode) {
    if (mode == ROUND_EVEN && __has_exact_half())
        return as_ushort((half)x);
    return __narrow(x, mode, 10, 5);
}

static ushort __half_bits(double x, int mode) { return __narrow(x, mode, 10, 5); }

static float __half_to_float(ushort bits) {
    if (__has_exact_half())
        return as_half(bits);
    uint magnitude = bits & 0x7fff;
    uint rebias = magnitude < 0x7c00 ? 127 - 15 : 255 - 31;
    uint normal = (magnitude << 13) + (rebias << 23);
    uint subnormal = as_uint((float)(int)magnitude * 0x1p-24f);
    return as_float((magnitude < 0x0400 ? subnormal : normal) | (uint)(bits & 0x8000) << 16);
}
