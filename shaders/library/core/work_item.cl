// Where a work-item stands in its launch.

uint get_work_dim(void) IR("work_item.work_dim");
size_t get_global_id(uint dimension) IR("work_item.global_id");
size_t get_global_size(uint dimension) IR("work_item.global_size");
size_t get_global_offset(uint dimension) IR("work_item.global_offset");
size_t get_local_id(uint dimension) IR("work_item.local_id");
size_t get_local_size(uint dimension) IR("work_item.local_size");
size_t get_group_id(uint dimension) IR("work_item.group_id");
size_t get_num_groups(uint dimension) IR("work_item.num_groups");
SINCE(200) size_t get_enqueued_local_size(uint dimension) IR("work_item.enqueued_local_size");

// The number of work-items in this work-group.
static uint __group_size(void) {
    return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2);
}

// The position of a local id when the work-group is laid out in one line.
static uint __group_index(uint x, uint y, uint z) {
    return (z * (uint)get_local_size(1) + y) * (uint)get_local_size(0) + x;
}

static uint __own_index(void) {
    return __group_index(get_local_id(0), get_local_id(1), get_local_id(2));
}

SINCE(200) size_t get_local_linear_id(void) { return __own_index(); }

SINCE(200) size_t get_global_linear_id(void) {
    size_t x = get_global_id(0) - get_global_offset(0);
    size_t y = get_global_id(1) - get_global_offset(1);
    size_t z = get_global_id(2) - get_global_offset(2);
    return (z * get_global_size(1) + y) * get_global_size(0) + x;
}
