// shuffle and shuffle2. A lane is picked by a tree of selections, which a constant mask folds away.

#define PICK(T, M, HALF) \
    static T __lane(T##M v, uint index) { return __lane(index & HALF ? v.hi : v.lo, index); }

#define JOIN(T, U, M, N) \
    T##N shuffle(T##M x, U##N mask) { return (T##N)(shuffle(x, mask.lo), shuffle(x, mask.hi)); }

#define OF_TWO(T, U, M, N) \
    T##N shuffle2(T##M x, T##M y, U##N mask) { \
        return select(shuffle(x, mask), shuffle(y, mask), (mask & (U)M) != (U)0); \
    }

// From M lanes to any number.
#define SHUFFLES_OF(T, U, M) \
    T##2 shuffle(T##M x, U##2 mask) { return (T##2)(__lane(x, mask.x), __lane(x, mask.y)); } \
    JOIN(T, U, M, 4) JOIN(T, U, M, 8) JOIN(T, U, M, 16) \
    OF_TWO(T, U, M, 2) OF_TWO(T, U, M, 4) OF_TWO(T, U, M, 8) OF_TWO(T, U, M, 16)

#define SHUFFLES(T, S, U) \
    static T __lane(T##2 v, uint index) { return index & 1 ? v.y : v.x; } \
    PICK(T, 4, 2) PICK(T, 8, 4) PICK(T, 16, 8) \
    SHUFFLES_OF(T, U, 2) SHUFFLES_OF(T, U, 4) SHUFFLES_OF(T, U, 8) SHUFFLES_OF(T, U, 16)
EACH_SIZED_SCALAR(SHUFFLES)

#undef SHUFFLES
#undef SHUFFLES_OF
#undef OF_TWO
#undef JOIN
#undef PICK
