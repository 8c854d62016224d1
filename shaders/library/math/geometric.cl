// The geometric functions.

static real inner(real a, real b) { return a * b; }
static real inner(real2 a, real2 b) { return mad(a.y, b.y, a.x * b.x); }
static real inner(real3 a, real3 b) { return mad(a.z, b.z, inner(a.xy, b.xy)); }
static real inner(real4 a, real4 b) { return mad(a.w, b.w, inner(a.xyz, b.xyz)); }

// Products that the device would flush are counted in units of the smallest denormal.
#define DOT(vector)                                                                \
    real dot(vector a, vector b) {                                                 \
        if (LOSES_DENORMALS && inner(a, a) + inner(b, b) < PICK(0.0f, 0x1p-800)) { \
            real boost = POW2(PICK(0, DENORMAL_SHIFT / 2));                        \
            vector units = rint((a * boost) * (b * boost));                        \
            return ldexp(inner(units, (vector)1), -DENORMAL_SHIFT);                \
        }                                                                          \
        return inner(a, b);                                                        \
    }
DOT(real)
DOT(real2)
DOT(real3)
DOT(real4)

// Not fused, so that the product of a vector with itself is zero.
real3 cross(real3 a, real3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }
real4 cross(real4 a, real4 b) { return (real4)(cross(a.xyz, b.xyz), (real)0); }

real length(real p) { return fabs(p); }
real distance(real a, real b) { return fabs(difference(a, b)); }
real normalize(real p) { return is_nan(p) ? p : sign(p); }

// Whether a sum of squares may have overflowed, or lost bits by underflow.
static bool is_extreme(real squares) {
    return (squares < PICK(0x1p-80f, 0x1p-900)) | (squares == (real)INFINITY);
}

// The power of two that brings a vector with such a sum back into range.
static int rescue_exponent(real squares) { return squares < 1 ? PICK(90, 600) : PICK(-66, -600); }

// A lane of the direction of a vector that has an infinite lane.
static LANEWISE real infinite_direction(real x) {
    return copysign(is_infinite(x) ? (real)1 : (real)0, x);
}

// x * factor, for a product of at most 2^700 and a factor within 2^±600.
static LANEWISE real stretched(real x, BROADCAST real factor) {
    real product = x * factor;
    if (is_endangered(min(fabs(x), fabs(product))) & !is_zero(x))
        return ldexp(ldexp(x, 200) * factor, -200);
    return product;
}

#define NORMS(vector)                                                                   \
    real length(vector p) {                                                             \
        real squares = inner(p, p);                                                     \
        if (!is_extreme(squares)) return sqrt(squares);                                 \
        int exponent = rescue_exponent(squares);                                        \
        p = shifted(p, exponent);                                                       \
        return shifted(sqrt(inner(p, p)), -exponent);                                   \
    }                                                                                   \
    real distance(vector a, vector b) { return length(difference(a, b)); }              \
    vector normalize(vector p) {                                                        \
        real squares = inner(p, p);                                                     \
        if (!is_extreme(squares)) return stretched(p, rsqrt(squares));                  \
        int exponent = rescue_exponent(squares);                                        \
        vector scaled = shifted(p, exponent);                                           \
        if (is_infinite(inner(scaled, scaled))) {                                       \
            p = scaled = infinite_direction(p);                                         \
            exponent = 0;                                                               \
        }                                                                               \
        squares = inner(scaled, scaled);                                                \
        real factor = squares == 0 ? (real)1 : rsqrt(squares);                          \
        /* Scaling down comes last, so that it loses no small lane. */                  \
        return shifted(stretched(exponent > 0 ? scaled : p, factor), min(exponent, 0)); \
    }
NORMS(real2)
NORMS(real3)
NORMS(real4)

#if PRECISION == 24
#define FAST_NORMS(vector)                                                 \
    float fast_length(vector p) { return native_sqrt(inner(p, p)); }       \
    float fast_distance(vector a, vector b) { return fast_length(a - b); } \
    vector fast_normalize(vector p) {                                      \
        float squares = inner(p, p);                                       \
        return p * (squares < FLT_MIN ? 1.0f : native_rsqrt(squares));     \
    }
FAST_NORMS(float)
FAST_NORMS(float2)
FAST_NORMS(float3)
FAST_NORMS(float4)
#endif
