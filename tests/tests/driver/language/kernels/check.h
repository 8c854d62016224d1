// Each kernel file calls CHECK once to a line, and the host sees which lines held.

#define CONTEXT global int *marks, int zero
#define PASS_ON marks, zero
#define CHECK(...) (marks[__LINE__] |= (__VA_ARGS__) ? 1 : 2)

// An int that the compiler cannot know.
#define N(value) ((value) + zero)
#define IS(type, ...) __builtin_types_compatible_p(type, __typeof__(__VA_ARGS__))
#define SAME(a, ...) all((a) == (__VA_ARGS__))
