// The vector forms of functions that have a second result, which `lanewise` cannot make.

#define SPLIT_WITH_OUTPUT(n, n0, n1, part0, part1, name, type)                                 \
    PASTE(real, n) name(PASTE(real, n) x, type##n *output) {                                   \
        type##n0 first;                                                                        \
        type##n1 second;                                                                       \
        PASTE(real, n) result = (PASTE(real, n))(name(x.part0, &first), name(x.part1, &second)); \
        *output = (type##n)(first, second);                                                    \
        return result;                                                                         \
    }
#define VECTORS_WITH_OUTPUT(name, type) EACH_SPLIT(SPLIT_WITH_OUTPUT, name, type)

#define SPLIT_REMQUO(n, n0, n1, part0, part1, name)                                            \
    PASTE(real, n) name(PASTE(real, n) x, PASTE(real, n) y, int##n *output) {                  \
        int##n0 first;                                                                         \
        int##n1 second;                                                                        \
        PASTE(real, n) result =                                                                \
            (PASTE(real, n))(name(x.part0, y.part0, &first), name(x.part1, y.part1, &second)); \
        *output = (int##n)(first, second);                                                     \
        return result;                                                                         \
    }
#define VECTORS_OF_REMQUO EACH_SPLIT(SPLIT_REMQUO, remquo)
