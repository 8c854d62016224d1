// Copies and fills, where Vulkan's own commands are slow.

// A work-item's place in a box of `count` elements, in rows of `width` and slices of `rows`.
// Pitches are in bytes.
#define BOX                                                                                 \
    global const uchar *from, global uchar *to, ulong from_row, ulong to_row,               \
    ulong from_slice, ulong to_slice, uint width, uint rows, uint count
#define FIND_ROWS                                                                           \
    uint index = get_global_id(0);                                                          \
    if (index >= count) return;                                                             \
    uint x = index % width, y = index / width % rows, z = index / width / rows;             \
    from += z * from_slice + y * from_row;                                                  \
    to += z * to_slice + y * to_row

kernel void copy_4(BOX) {
    FIND_ROWS;
    ((global uint *)to)[x] = ((global const uint *)from)[x];
}

kernel void copy_16(BOX) {
    FIND_ROWS;
    ((global uint4 *)to)[x] = ((global const uint4 *)from)[x];
}

// Copies rows of `bytes` at any alignment. An element is an aligned word of the destination, which
// two words of the source overlap. Only the words at the ends of a row are copied byte by byte.
kernel void copy_1(BOX, int bytes) {
    FIND_ROWS;
    int start = 4 * x - ((uint)(ulong)to & 3);
    if (start >= 0 && start + 4 <= bytes) {
        uint skipped = (uint)(ulong)(from + start) & 3;
        global const uint *words = (global const uint *)(from + start - skipped);
        uint low = words[0], high = words[skipped != 0];
        *(global uint *)(to + start) = low >> 8 * skipped | high << 8 << (24 - 8 * skipped);
    } else {
#pragma unroll
        for (int i = 0; i < 4; i++)
            if ((uint)(start + i) < (uint)bytes) to[start + i] = from[start + i];
    }
}

kernel void fill_short(global uint4 *to, uint4 pattern, uint count) {
    uint index = get_global_id(0);
    if (index < count) to[index] = pattern;
}

// The pattern has `mask + 1` elements.
kernel void fill_long(global uint4 *to, global const uint4 *pattern, uint mask, uint count) {
    uint index = get_global_id(0);
    if (index < count) to[index] = pattern[index & mask];
}
