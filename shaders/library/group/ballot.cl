// Votes and ballots. A ballot has a bit for each work-item of the sub-group, lowest id first.

#define VOTE REQUIRES("cl_khr_subgroup_non_uniform_vote")
#define BALLOT REQUIRES("cl_khr_subgroup_ballot")

bool __elect(void) IR("sub_group.elect");
uint4 __ballot(bool condition) IR("sub_group.ballot");

static uint __word_below(int id) { return id >= 32 ? UINT_MAX : (1u << max(id, 0)) - 1; }

// The bits of the ids below `id`.
static uint4 __ids_below(int id) {
    return (uint4)(__word_below(id), __word_below(id - 32), __word_below(id - 64),
                   __word_below(id - 96));
}

// The bits of a ballot that stand for work-items. The mask is constant, so unused words fold away.
static uint4 __used(uint4 ballot) { return ballot & __ids_below(get_max_sub_group_size()); }

static uint4 __below(uint4 ballot, uint id) { return __used(ballot) & __ids_below(id); }

static uint __count(uint4 ballot) {
    uint4 counts = popcount(ballot);
    return counts.x + counts.y + counts.z + counts.w;
}

// The zeros before the first set bit, given that number for each word in the order of search.
static uint __zeros_before(uint4 zeros) {
    return zeros.x < 32 ? zeros.x : zeros.y < 32 ? 32 + zeros.y :
           zeros.z < 32 ? 64 + zeros.z : 96 + zeros.w;
}

SUB_GROUPS int sub_group_any(int predicate) {
    uint4 ballot = __used(__ballot(predicate));
    return (ballot.x | ballot.y | ballot.z | ballot.w) != 0;
}

SUB_GROUPS int sub_group_all(int predicate) { return !sub_group_any(!predicate); }

VOTE int sub_group_elect(void) { return __elect(); }
VOTE int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
VOTE int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }

#define OF_TYPE(T) \
    BALLOT T sub_group_broadcast_first(T x) IR("sub_group.broadcast_first"); \
    BALLOT LANEWISE T sub_group_non_uniform_broadcast(T x, BROADCAST uint id) { \
        return sub_group_shuffle(x, id); \
    } \
    VOTE int sub_group_non_uniform_all_equal(T x) { \
        return sub_group_all(x == sub_group_broadcast_first(x)); \
    }
EACH_SCALAR(OF_TYPE)
#undef OF_TYPE

BALLOT uint4 sub_group_ballot(int predicate) { return __ballot(predicate); }

BALLOT int sub_group_ballot_bit_extract(uint4 ballot, uint id) {
    return __lane(ballot, id / 32) >> id % 32 & 1;
}

BALLOT int sub_group_inverse_ballot(uint4 ballot) {
    return sub_group_ballot_bit_extract(ballot, get_sub_group_local_id());
}

BALLOT uint sub_group_ballot_bit_count(uint4 ballot) {
    return __count(__used(ballot));
}

BALLOT uint sub_group_ballot_inclusive_scan(uint4 ballot) {
    return __count(__below(ballot, get_sub_group_local_id() + 1));
}

BALLOT uint sub_group_ballot_exclusive_scan(uint4 ballot) {
    return __count(__below(ballot, get_sub_group_local_id()));
}

BALLOT uint sub_group_ballot_find_lsb(uint4 ballot) {
    return __zeros_before(ctz(__used(ballot)));
}

BALLOT uint sub_group_ballot_find_msb(uint4 ballot) {
    return 127 - __zeros_before(clz(__used(ballot)).wzyx);
}

BALLOT uint4 get_sub_group_lt_mask(void) { return __below(UINT_MAX, get_sub_group_local_id()); }
BALLOT uint4 get_sub_group_le_mask(void) { return __below(UINT_MAX, get_sub_group_local_id() + 1); }

BALLOT uint4 get_sub_group_eq_mask(void) {
    return get_sub_group_le_mask() ^ get_sub_group_lt_mask();
}

BALLOT uint4 get_sub_group_ge_mask(void) {
    return __used(~get_sub_group_lt_mask());
}

BALLOT uint4 get_sub_group_gt_mask(void) {
    return __used(~get_sub_group_le_mask());
}

#undef BALLOT
#undef VOTE
