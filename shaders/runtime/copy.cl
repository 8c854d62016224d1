// Copies and fills, where Vulkan's own commands are slow.

// Copies a box of `count` elements, in rows of `width` and slices of `rows`. Pitches are in bytes.
#define COPY(name, T)                                                                           \
    kernel void name(global const uchar *from, global uchar *to, ulong from_row, ulong to_row,  \
                     ulong from_slice, ulong to_slice, uint width, uint rows, uint count) {     \
        uint index = get_global_id(0);                                                          \
        if (index >= count) return;                                                             \
        uint x = index % width, line = index / width;                                           \
        uint y = line % rows, z = line / rows;                                                  \
        ((global T *)(to + z * to_slice + y * to_row))[x] =                                     \
            ((global const T *)(from + z * from_slice + y * from_row))[x];                      \
    }

COPY(copy_1, uchar)
COPY(copy_4, uint)
COPY(copy_16, uint4)

kernel void fill_short(global uint4 *to, uint4 pattern, uint count) {
    uint index = get_global_id(0);
    if (index < count) to[index] = pattern;
}

// The pattern has `mask + 1` elements.
kernel void fill_long(global uint4 *to, global const uint4 *pattern, uint mask, uint count) {
    uint index = get_global_id(0);
    if (index < count) to[index] = pattern[index & mask];
}
