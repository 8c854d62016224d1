// The functions of sub-groups and work-groups.

#include "sub_group.cl"
#include "ballot.cl"
#include "sub_group_arithmetic.cl"
#include "work_group.cl"
