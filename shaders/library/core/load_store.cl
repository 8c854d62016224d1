// vload, vstore and their half forms. Each is one access, with the alignment that it may assume.

#define LOAD_STORE(N, T) \
    typedef T##N __attribute__((aligned(sizeof(T)))) __loose_##T##N; \
    T##N vload##N(size_t offset, const T *p) { return *(const __loose_##T##N *)(p + offset * N); } \
    void vstore##N(T##N data, size_t offset, T *p) { *(__loose_##T##N *)(p + offset * N) = data; }
#define LOAD_STORES(T) EACH_WIDTH(LOAD_STORE, T)
EACH_SCALAR(LOAD_STORES)
#undef LOAD_STORES
#undef LOAD_STORE

// Halves in memory are handled as their bits, since the device may have no such type.

typedef ushort __loose_ushort;

LANEWISE float __decode_half(ushort bits) { return __half_to_float(bits); }

#define ENCODE(suffix, mode, T) \
    LANEWISE ushort __encode_half##suffix(T x) { return __half_bits(x, mode); }
EACH_ROUNDING(ENCODE, float)
EACH_ROUNDING(ENCODE, double)
#undef ENCODE

// The bits at `offset` from `p`. The aligned forms step over three lanes as over four.
#define PACKED(N, p, offset) *(__loose_ushort##N *)((ushort *)p + offset * (N + 0 ? N + 0 : 1))
#define ALIGNED(N, p, offset) ((ushort##N *)p)[offset]

#define HALF_STORE(suffix, mode, N, T) \
    void vstore_half##N##suffix(T##N data, size_t offset, half *p) { \
        PACKED(N, p, offset) = __encode_half##suffix(data); \
    } \
    void vstorea_half##N##suffix(T##N data, size_t offset, half *p) { \
        ALIGNED(N, p, offset) = __encode_half##suffix(data); \
    }

#define HALF_FORMS(N) \
    float##N vload_half##N(size_t offset, const half *p) { \
        return __decode_half(PACKED(N, p, offset)); \
    } \
    float##N vloada_half##N(size_t offset, const half *p) { \
        return __decode_half(ALIGNED(N, p, offset)); \
    } \
    EACH_ROUNDING(HALF_STORE, N, float) \
    EACH_ROUNDING(HALF_STORE, N, double)
HALF_FORMS()
EACH_WIDTH(HALF_FORMS)

#undef HALF_FORMS
#undef HALF_STORE
#undef ALIGNED
#undef PACKED
