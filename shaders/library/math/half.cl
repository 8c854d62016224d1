// The functions of half. Most are those of float, rounded.

LANEWISE half floor(half) IR("unary.floor");
LANEWISE half ceil(half) IR("unary.ceil");
LANEWISE half fmin(half, BROADCAST half) IR("binary.f_min");
LANEWISE half fmax(half, BROADCAST half) IR("binary.f_max");

#define HALF_BY(name, wide) \
    LANEWISE half name(half x) { return (half)wide((float)x); }
#define HALF_UNARY(name) HALF_BY(name, name)
#define HALF_BINARY(name) \
    LANEWISE half name(half x, half y) { return (half)name((float)x, (float)y); }

HALF_BY(sin, half_sin) HALF_BY(cos, half_cos) HALF_BY(tan, half_tan)
HALF_BY(exp, half_exp) HALF_BY(exp10, half_exp10)
HALF_BY(log, half_log) HALF_BY(log2, half_log2) HALF_BY(log10, half_log10)
HALF_UNARY(sinpi) HALF_UNARY(cospi) HALF_UNARY(tanpi)
HALF_UNARY(asin) HALF_UNARY(acos) HALF_UNARY(atan)
HALF_UNARY(asinpi) HALF_UNARY(acospi) HALF_UNARY(atanpi)
HALF_UNARY(sinh) HALF_UNARY(cosh) HALF_UNARY(tanh)
HALF_UNARY(asinh) HALF_UNARY(acosh) HALF_UNARY(atanh)
HALF_UNARY(exp2) HALF_UNARY(expm1)
HALF_UNARY(log1p) HALF_UNARY(logb)
HALF_UNARY(sqrt) HALF_UNARY(rsqrt) HALF_UNARY(cbrt)
HALF_UNARY(erf) HALF_UNARY(erfc) HALF_UNARY(tgamma) HALF_UNARY(lgamma)
HALF_UNARY(round) HALF_UNARY(degrees) HALF_UNARY(radians)
HALF_BINARY(atan2) HALF_BINARY(atan2pi) HALF_BINARY(pow) HALF_BINARY(powr) HALF_BINARY(hypot)
HALF_BINARY(fmod) HALF_BINARY(remainder) HALF_BINARY(fdim) HALF_BINARY(minmag) HALF_BINARY(maxmag)

LANEWISE int ilogb(half x) { return ilogb((float)x); }
LANEWISE half ldexp(half x, BROADCAST int n) { return (half)ldexp((float)x, n); }
LANEWISE half pown(half x, int n) { return (half)pown((float)x, n); }
LANEWISE half rootn(half x, int n) { return (half)rootn((float)x, n); }

LANEWISE half fma(half a, half b, half c) {
    // The product of two halves is exact as a float.
    return (half)round_to_odd(exact_sum((float)a * (float)b, (float)c));
}

LANEWISE half mix(half x, half y, BROADCAST half a) {
    return (half)mix((float)x, (float)y, (float)a);
}

LANEWISE half smoothstep(BROADCAST half low, BROADCAST half high, half x) {
    return (half)smoothstep((float)low, (float)high, (float)x);
}

half frexp(half x, int *exponent) { return (half)frexp((float)x, exponent); }
half lgamma_r(half x, int *sign) { return (half)lgamma_r((float)x, sign); }
half remquo(half x, half y, int *quo) { return (half)remquo((float)x, (float)y, quo); }

half fract(half x, half *whole) {
    float below, part = fract((float)x, &below);
    *whole = (half)below;
    return (half)(part > 0x1.ffcp-1f ? 0x1.ffcp-1f : part);
}

half modf(half x, half *whole) {
    float integral, part = modf((float)x, &integral);
    *whole = (half)integral;
    return (half)part;
}

half sincos(half x, half *cosine) {
    *cosine = cos(x);
    return sin(x);
}

VECTORS_WITH_OUTPUT(fract, half)
VECTORS_WITH_OUTPUT(modf, half)
VECTORS_WITH_OUTPUT(sincos, half)
VECTORS_WITH_OUTPUT(frexp, int)
VECTORS_WITH_OUTPUT(lgamma_r, int)
VECTORS_OF_REMQUO

#define HALF_GEOMETRY(n)                                                                        \
    half dot(half##n a, half##n b) { return (half)dot(convert_float##n(a), convert_float##n(b)); } \
    half length(half##n p) { return (half)fast_length(convert_float##n(p)); }                   \
    half distance(half##n a, half##n b) {                                                       \
        return (half)fast_distance(convert_float##n(a), convert_float##n(b));                   \
    }                                                                                           \
    half##n normalize(half##n p) { return convert_half##n(normalize(convert_float##n(p))); }
HALF_GEOMETRY()
HALF_GEOMETRY(2)
HALF_GEOMETRY(3)
HALF_GEOMETRY(4)

half3 cross(half3 a, half3 b) { return convert_half3(cross(convert_float3(a), convert_float3(b))); }
half4 cross(half4 a, half4 b) { return (half4)(cross(a.xyz, b.xyz), (half)0); }
