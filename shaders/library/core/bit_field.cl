// cl_khr_extended_bit_ops. Shifts take their count modulo the width, so a field of no bits is a
// case of its own.

#define BIT_OP REQUIRES("cl_khr_extended_bit_ops") LANEWISE

// Moves the field to the top of the word, and then down with the fill of R's sign.
#define EXTRACT(T, R, name) \
    BIT_OP R name(T base, BROADCAST uint offset, BROADCAST uint count) { \
        R field = (R)(base << (BITS_OF(T) - offset - count)) >> (BITS_OF(T) - count); \
        return count ? field : (R)0; \
    }

#define BIT_FIELDS(T, S, U) \
    BIT_OP T bit_reverse(T x) IR("unary.bit_reverse"); \
    EXTRACT(T, S, bitfield_extract_signed) \
    EXTRACT(T, U, bitfield_extract_unsigned) \
    BIT_OP T bitfield_insert(T base, T insert, BROADCAST uint offset, BROADCAST uint count) { \
        U mask = MAX_OF(U) >> (BITS_OF(T) - count) << offset; \
        return count ? (T)(base ^ ((base ^ insert << offset) & mask)) : base; \
    }
EACH_SIZED_INTEGER(BIT_FIELDS)

#undef BIT_FIELDS
#undef EXTRACT
#undef BIT_OP
