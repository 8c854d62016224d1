// cl_khr_integer_dot_product. Four products of bytes always fit 32 bits.

#define DOT_PRODUCT REQUIRES("cl_khr_integer_dot_product")

#define DOT(R, A, B, signs) \
    DOT_PRODUCT R dot(A a, B b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
    DOT_PRODUCT R dot_acc_sat(A a, B b, R sum) { return add_sat(dot(a, b), sum); } \
    DOT_PRODUCT R dot_4x8packed_##signs##_##R(uint a, uint b) { \
        return dot(as_##A(a), as_##B(b)); \
    } \
    DOT_PRODUCT R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) { \
        return dot_acc_sat(as_##A(a), as_##B(b), sum); \
    }
DOT(uint, uchar4, uchar4, uu)
DOT(int, char4, char4, ss)
DOT(int, uchar4, char4, us)
DOT(int, char4, uchar4, su)

#undef DOT
#undef DOT_PRODUCT
