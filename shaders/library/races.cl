// The checker's test for a data race. docs/checker.md explains the method.
//
// Each granule of memory has a cell that remembers a few accesses, each as a stamp and a detail. An
// access first puts itself there, and then looks at the others. So of any two, the later sees the
// earlier, whichever that is. A stamp alone says whether two accesses are concurrent. A field that
// is too narrow can hide a race, but never feign one.

// From its low end, a stamp has the work-item, the count of sub-group barriers, the count of
// work-group barriers, the low bits of the work-group, a hash of what was stored, and a kind.
#define HASH_AT 22
#define KIND_AT 30
#define PLAIN 1u
#define ATOMIC 2u
#define ASYNCHRONOUS 3u

// The words of a cell. `WRITE` also keeps an atomic write that a concurrent one has displaced.
#define WRITE 0
#define READ 2
#define OTHER_READ 4
#define UPDATE 6

#define HANDOFF_WORDS 1024

// `shape` is constant. `races.rs` in the legaliser makes it.
#define ITEM_BITS shape.s0
#define SUB_EPOCH_BITS shape.s1
#define EPOCH_BITS shape.s2
#define SUB_GROUP_SIZE shape.s3
#define GRANULE shape.s4
#define CELL_WORDS shape.s5
#define HAS_HANDOFFS shape.s6
#define MINDS_SAME_VALUES (shape.s7 & 1)
#define IS_LOCAL (shape.s7 & 2)
#define EPOCH_AT (ITEM_BITS + SUB_EPOCH_BITS)
#define GROUP_AT (EPOCH_AT + EPOCH_BITS)

// `now` describes the access.
#define ITEM now.s0
#define GROUP now.s1
#define SUB_EPOCH now.s2
#define EPOCH now.s3
#define WAITS now.s4
#define KIND now.s5
#define WRITES now.s6
#define SITE now.s7

#define MASK(bits) ((1u << (bits)) - 1)
#define ITEM_OF(stamp) ((stamp) & MASK(ITEM_BITS))
#define SUB_EPOCH_OF(stamp) ((stamp) >> ITEM_BITS & MASK(SUB_EPOCH_BITS))
#define EPOCH_OF(stamp) ((stamp) >> EPOCH_AT & MASK(EPOCH_BITS))
#define GROUP_OF(stamp) (((stamp) & MASK(HASH_AT)) >> GROUP_AT)
#define OWN_GROUP (GROUP & MASK(HASH_AT - GROUP_AT))

// One work-group has the cells of its local memory to itself, so they may stay in its nearest cache.
#define SCOPE (IS_LOCAL ? memory_scope_work_group : memory_scope_device)
#define LOAD(p) __atomic_load(p, memory_order_relaxed, SCOPE)
#define STORE(p, x) __atomic_store(p, memory_order_relaxed, SCOPE, x)
#define EXCHANGE(p, x) __atomic_xchg(p, memory_order_relaxed, SCOPE, x)

// Whether no barrier orders another access with this one. Counts stop at their greatest value.
static bool __is_concurrent(uint other, uint8 now, uint8 shape) {
    bool is_copy = other >> KIND_AT == ASYNCHRONOUS, is_own = ITEM_OF(other) == ITEM;
    uint epoch = is_copy ? WAITS : EPOCH;
    bool is_same_epoch = (EPOCH_OF(other) == epoch) & (epoch < MASK(EPOCH_BITS));
    bool has_met = (SUB_EPOCH_BITS != 0) & (ITEM_OF(other) / SUB_GROUP_SIZE == ITEM / SUB_GROUP_SIZE) &
                   ((SUB_EPOCH_OF(other) != SUB_EPOCH) | (SUB_EPOCH >= MASK(SUB_EPOCH_BITS)));
    bool is_ordered = is_copy ? is_own & (KIND == ASYNCHRONOUS) : is_own | has_met;
    return (other != 0) & ((GROUP_OF(other) != OWN_GROUP) | (is_same_epoch & !is_ordered));
}

static bool __races(uint other, global uint *handoffs, uint8 now, uint8 shape) {
    bool races = __is_concurrent(other, now, shape) & ((other >> KIND_AT != ATOMIC) | (KIND != ATOMIC));
    if (HAS_HANDOFFS && races) {
        bool was_released = LOAD(handoffs + GROUP_OF(other) % HANDOFF_WORDS) > EPOCH_OF(other);
        return !was_released | !LOAD(handoffs + OWN_GROUP % HANDOFF_WORDS);
    }
    return races;
}

// Gives the access that was there. The detail goes first, so that whoever sees the stamp finds it.
static uint2 __replace(global uint *entry, uint stamp, uint detail, uint8 shape) {
    uint old_detail = EXCHANGE(entry + 1, detail);
    return (uint2)(EXCHANGE(entry, stamp), old_detail);
}

// Whether two entries already hold all that a further access of their kind could tell.
static bool __is_full(uint first, uint second, uint stamp, uint8 shape) {
    bool has_two_groups = (first != 0) & (second != 0) & (GROUP_OF(first) != GROUP_OF(second));
    bool has_two_items = (first != second) & (((first ^ stamp) | (second ^ stamp)) >> ITEM_BITS == 0);
    return (first == stamp) | has_two_groups | has_two_items;
}

static uint2 __check_cell(global uint *cell, global uint *handoffs, uint hash, uint8 now, uint8 shape) {
    uint epoch = min(KIND == ASYNCHRONOUS ? WAITS : EPOCH, MASK(EPOCH_BITS));
    uint stamp = ITEM | min(SUB_EPOCH, MASK(SUB_EPOCH_BITS)) << ITEM_BITS | epoch << EPOCH_AT |
                 OWN_GROUP << GROUP_AT | hash << HASH_AT | KIND << KIND_AT;
    uint detail = GROUP >> (HASH_AT - GROUP_AT) << 16 | SITE;
    uint2 found = 0, displaced = 0;
    global uint *first = cell + (WRITES == 2 ? UPDATE : READ);
    global uint *second = cell + (WRITES == 2 ? WRITE : OTHER_READ);
    if (WRITES == 1) {
        uint2 old = __replace(cell + WRITE, stamp, detail, shape);
        bool is_same = (old.x >> KIND_AT != ATOMIC) & (((old.x ^ stamp) >> HASH_AT & 0xff) == 0);
        if (__races(old.x, handoffs, now, shape) & (MINDS_SAME_VALUES | !is_same))
            found = old;
    } else if (!__is_full(LOAD(first), LOAD(second), stamp, shape)) {
        displaced = __replace(first, stamp, detail, shape);
    }
    uint at = CELL_WORDS;
#define LOOK(entry, condition) \
    if (entry < CELL_WORDS && (condition)) { \
        uint other = LOAD(cell + entry); \
        if (__races(other, handoffs, now, shape)) \
            found.x = other, at = entry; \
    }
    LOOK(OTHER_READ, WRITES)
    LOOK(READ, WRITES)
    LOOK(UPDATE, WRITES != 2)
    LOOK(WRITE, WRITES != 1)
#undef LOOK
    if (at != CELL_WORDS)
        found.y = LOAD(cell + at + 1);
    // No barrier can order another work-group's access, so that is the one to keep.
    if (__is_concurrent(displaced.x, now, shape)) {
        uint kept = LOAD(second);
        if (kept == 0 || GROUP_OF(kept) == OWN_GROUP) {
            STORE(second + 1, displaced.y);
            STORE(second, displaced.x);
        }
    }
    return found;
}

static uint __word_at(uint4 data, uint byte) {
    return byte < 8 ? (byte < 4 ? data.x : data.y) : (byte < 12 ? data.z : data.w);
}

// Eight bits that stand for the granule which starts at a byte. Close numbers never share them.
static uint __granule_hash(uint4 data, uint byte, uint8 shape) {
    uint bits = __word_at(data, byte);
    if (GRANULE < 4)
        bits = bits >> 8 * (byte & 3) & MASK(8 * GRANULE);
    if (GRANULE > 4)
        bits += 3 * __word_at(data, byte + 4);
    if (GRANULE > 8)
        bits += 5 * data.z + 7 * data.w;
    return (bits ^ bits >> 16) * 0x9e3779b1u >> 24;
}

// Notes an access of at most 16 bytes, and gives the stamp and detail of one that it races with, or
// zeros. `WRITES` is 0 for a read, 1 for a store of `data`, and 2 for an atomic write. No device has
// the extension, so only the checker can call this.
REQUIRES("__checker")
uint2 __builtin_check_race(ulong cells, ulong handoffs, uint bytes, uint4 data, uint8 now, uint8 shape) {
    global uint *cell = (global uint *)cells;
    if (bytes == GRANULE)
        return __check_cell(cell, (global uint *)handoffs, __granule_hash(data, 0, shape), now, shape);
    uint2 found = 0;
#pragma unroll 1
    for (uint byte = 0; byte < bytes; byte += GRANULE, cell += CELL_WORDS) {
        uint hash = __granule_hash(data, byte, shape);
        uint2 other = __check_cell(cell, (global uint *)handoffs, hash, now, shape);
        found = found.x ? found : other;
    }
    return found;
}
