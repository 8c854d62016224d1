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

// Copies rows of `bytes` at any alignment. An element is two aligned words of the destination, which
// three words of the source overlap. Only those at the ends of a row are copied byte by byte.
kernel void copy_1(BOX, int bytes) {
    FIND_ROWS;
    int start = 8 * x - ((uint)(ulong)to & 7);
    from += start;
    to += start;
    if (start >= 0 && start + 8 <= bytes) {
        uint skipped = (uint)(ulong)from & 3;
        global const uint *words = (global const uint *)(from - skipped);
        uint2 low = (uint2)(words[0], words[1]), high = (uint2)(low.y, words[skipped ? 2 : 1]);
        *(global uint2 *)to = low >> 8 * skipped | high << 8 << (24 - 8 * skipped);
    } else {
        // With all the loads first, their latencies overlap.
        uchar held[8];
#pragma unroll
        for (int i = 0; i < 8; i++) held[i] = from[clamp(i, -start, bytes - 1 - start)];
#pragma unroll
        for (int i = 0; i < 8; i++)
            if ((uint)(start + i) < (uint)bytes) to[i] = held[i];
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
