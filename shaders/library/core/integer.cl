// Integer functions. None uses a type wider than its operands', which the device may lack.

#define ORDERED(T, sign) \
    LANEWISE T min(T x, BROADCAST T y) IR("binary." #sign "_min"); \
    LANEWISE T max(T x, BROADCAST T y) IR("binary." #sign "_max"); \
    LANEWISE T mul_hi(T x, T y) IR("binary." #sign "_mul_hi");
EACH_SIGNED(ORDERED, s)
EACH_UNSIGNED(ORDERED, u)
#undef ORDERED

#define ANY_SIGN(T, S, U) \
    LANEWISE T clz(T x) IR("unary.clz"); \
    SINCE(200) LANEWISE T ctz(T x) IR("unary.ctz"); \
    LANEWISE T popcount(T x) IR("unary.popcount"); \
    LANEWISE T clamp(T x, BROADCAST T low, BROADCAST T high) { return min(max(x, low), high); } \
    LANEWISE U abs_diff(T x, T y) { return (U)max(x, y) - (U)min(x, y); } \
    LANEWISE T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); } \
    LANEWISE T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); } \
    LANEWISE T mad_hi(T a, T b, T c) { return mul_hi(a, b) + c; } \
    LANEWISE T rotate(T x, T count) { \
        uint left = count & (BITS_OF(T) - 1); \
        return (U)x << left | (U)x >> (-left & (BITS_OF(T) - 1)); \
    }
EACH_SIZED_INTEGER(ANY_SIGN)
#undef ANY_SIGN

#define UNSIGNED(T) \
    LANEWISE T abs(T x) { return x; } \
    LANEWISE T add_sat(T x, T y) { return x + min(y, (T)~x); } \
    LANEWISE T sub_sat(T x, T y) { return x - min(x, y); } \
    LANEWISE T mad_sat(T a, T b, T c) { \
        T sum = add_sat((T)(a * b), c); \
        return mul_hi(a, b) ? MAX_OF(T) : sum; \
    }
EACH_UNSIGNED(UNSIGNED)
#undef UNSIGNED

// The end of T's range on the side of zero where `sign` lies.
#define LIMIT(T, sign) (T)((sign) >> (BITS_OF(T) - 1) ^ MAX_OF(T))

#define SIGNED(T, S, U) \
    LANEWISE U abs(T x) { return max(x, (T)-(U)x); } \
    LANEWISE T add_sat(T x, T y) { \
        T sum = (U)x + (U)y; \
        return ((sum ^ x) & (sum ^ y)) < 0 ? LIMIT(T, x) : sum; \
    } \
    LANEWISE T sub_sat(T x, T y) { \
        T difference = (U)x - (U)y; \
        return ((x ^ y) & (x ^ difference)) < 0 ? LIMIT(T, x) : difference; \
    } \
    LANEWISE T mad_sat(T a, T b, T c) { \
        U low = (U)a * (U)b + (U)c; \
        T high = mul_hi(a, b) - (c < 0) + (low < (U)c); \
        return high == (T)low >> (BITS_OF(T) - 1) ? (T)low : LIMIT(T, high); \
    }
EACH_SIZED_SIGNED(SIGNED)
#undef SIGNED
#undef LIMIT

#define UPSAMPLE(WIDE, T) \
    LANEWISE u##WIDE upsample(u##T high, u##T low) { return (u##WIDE)high << BITS_OF(T) | low; } \
    LANEWISE WIDE upsample(T high, u##T low) { return upsample((u##T)high, low); }
UPSAMPLE(short, char)
UPSAMPLE(int, short)
UPSAMPLE(long, int)
#undef UPSAMPLE

// The result for operands beyond 24 bits is ours to define: it is the plain product.
#define FAST(T) \
    LANEWISE T mul24(T x, T y) IR("binary.mul"); \
    LANEWISE T mad24(T x, T y, T z) { return x * y + z; }
FAST(int)
FAST(uint)
#undef FAST
