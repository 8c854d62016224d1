// The atomic operations, and the functions of OpenCL C 1.x, which order nothing but themselves.

#define OPERATION(T, name, op) \
    T __atomic_##name(volatile T *p, int order, int scope, T x) IR("atomic." op ".generic");

#define OPERATIONS(T, sign) \
    T __atomic_load(volatile T *p, int order, int scope) IR("atomic.load.generic"); \
    void __atomic_store(volatile T *p, int order, int scope, T x) IR("atomic.store.generic"); \
    T __atomic_compare_exchange(volatile T *p, int order, int scope, T expected, T desired) \
        IR("atomic.compare_exchange.generic"); \
    OPERATION(T, xchg, "exchange") \
    OPERATION(T, add, "add") \
    OPERATION(T, sub, "sub") \
    OPERATION(T, and, "and") \
    OPERATION(T, or, "or") \
    OPERATION(T, xor, "xor") \
    OPERATION(T, min, #sign "_min") \
    OPERATION(T, max, #sign "_max")
OPERATIONS(int, s)
OPERATIONS(uint, u)
OPERATIONS(long, s)
OPERATIONS(ulong, u)
OPERATION(float, add, "f_add")
#undef OPERATIONS
#undef OPERATION

#define INT64_ATOMIC REQUIRES("cl_khr_int64_base_atomics")

// `F(name, ...)` for each operation that combines an operand with the value in memory.
#define EACH_FETCH(F, ...) \
    F(add, __VA_ARGS__) F(sub, __VA_ARGS__) F(and, __VA_ARGS__) F(or, __VA_ARGS__) \
    F(xor, __VA_ARGS__) F(min, __VA_ARGS__) F(max, __VA_ARGS__)

#define UNORDERED memory_order_relaxed, memory_scope_device

#define UPDATE(name, prefix, T, VISIBLE) \
    VISIBLE T prefix##_##name(volatile T *p, T x) { return __atomic_##name(p, UNORDERED, x); }

#define FUNCTIONS(prefix, T, VISIBLE) \
    EACH_FETCH(UPDATE, prefix, T, VISIBLE) \
    UPDATE(xchg, prefix, T, VISIBLE) \
    VISIBLE T prefix##_inc(volatile T *p) { return __atomic_add(p, UNORDERED, 1); } \
    VISIBLE T prefix##_dec(volatile T *p) { return __atomic_sub(p, UNORDERED, 1); } \
    VISIBLE T prefix##_cmpxchg(volatile T *p, T expected, T desired) { \
        return __atomic_compare_exchange(p, UNORDERED, expected, desired); \
    }
FUNCTIONS(atomic, int, )
FUNCTIONS(atomic, uint, )
FUNCTIONS(atom, int, )
FUNCTIONS(atom, uint, )
FUNCTIONS(atom, long, INT64_ATOMIC)
FUNCTIONS(atom, ulong, INT64_ATOMIC)

#undef FUNCTIONS
#undef UPDATE
#undef UNORDERED

float atomic_xchg(volatile float *p, float x) {
    return as_float(atomic_xchg((volatile uint *)p, as_uint(x)));
}
