// Reductions and scans over a sub-group. The device's operations take the active work-items, so the
// uniform and non-uniform functions are the same.

#define NON_UNIFORM REQUIRES("cl_khr_subgroup_non_uniform_arithmetic")
#define CLUSTERED REQUIRES("cl_khr_subgroup_clustered_reduce")

#define COLLECTIVES(VISIBLE, prefix, T, name, op) \
    VISIBLE T prefix##_reduce_##name(T x) IR("sub_group.reduce." op); \
    VISIBLE T prefix##_scan_inclusive_##name(T x) IR("sub_group.inclusive_scan." op); \
    VISIBLE T prefix##_scan_exclusive_##name(T x) IR("sub_group.exclusive_scan." op);

#define EXTENDED(T, name, op) \
    COLLECTIVES(NON_UNIFORM, sub_group_non_uniform, T, name, op) \
    CLUSTERED T sub_group_clustered_reduce_##name(T x, uint cluster) IR("sub_group.clustered." op);

#define BASIC(T, name, op) COLLECTIVES(SUB_GROUPS, sub_group, T, name, op) EXTENDED(T, name, op)

#define ARITHMETIC(T, kind, order) \
    BASIC(T, add, kind "add") \
    BASIC(T, min, order "min") \
    BASIC(T, max, order "max") \
    EXTENDED(T, mul, kind "mul")
EACH_SIGNED(ARITHMETIC, "", "s_")
EACH_UNSIGNED(ARITHMETIC, "", "u_")
EACH_FLOAT(ARITHMETIC, "f_", "f_")

#define BITWISE(T) EXTENDED(T, and, "and") EXTENDED(T, or, "or") EXTENDED(T, xor, "xor")
EACH_INTEGER(BITWISE)

// The mask turns the identity of `and` into 1.
#define ON_TRUTH(VISIBLE, prefix, name) \
    VISIBLE int prefix##_logical_##name(int predicate) { \
        return prefix##_##name(predicate != 0) & 1; \
    }

#define LOGICAL(name) \
    ON_TRUTH(NON_UNIFORM, sub_group_non_uniform_reduce, name) \
    ON_TRUTH(NON_UNIFORM, sub_group_non_uniform_scan_inclusive, name) \
    ON_TRUTH(NON_UNIFORM, sub_group_non_uniform_scan_exclusive, name) \
    CLUSTERED int sub_group_clustered_reduce_logical_##name(int predicate, uint cluster) { \
        return sub_group_clustered_reduce_##name(predicate != 0, cluster); \
    }
LOGICAL(and)
LOGICAL(or)
LOGICAL(xor)

#undef LOGICAL
#undef ON_TRUTH
#undef BITWISE
#undef ARITHMETIC
#undef BASIC
#undef EXTENDED
#undef COLLECTIVES
#undef CLUSTERED
#undef NON_UNIFORM
