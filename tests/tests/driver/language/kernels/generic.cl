// The generic address space and program-scope variables.

int counter = 5, table[3];
int *pointer = &table[1];

int next(void) {
    static int calls;
    return ++calls;
}

int space(int *p) { return to_global(p) ? 1 : to_local(p) ? 2 : to_private(p) ? 3 : 0; }

kernel void k(CONTEXT) {
    local int shared;
    int own = 0, *any[] = {marks, &shared, &own, NULL};
    for (int i = 0; i < N(3); i++)
        *any[i] = 10 + i;
    CHECK(marks[0] == 10 && shared == 11 && own == 12);
    CHECK(space(any[N(0)]) == 1 && space(any[N(1)]) == 2 && space(any[N(2)]) == 3 && !space(any[N(3)]));
    CHECK(any[N(1)] == &shared && any[N(1)] != any[N(2)] && *(local int *)any[N(1)] == 11);
    CHECK(get_fence(any[N(1)]) == CLK_LOCAL_MEM_FENCE && vload2(0, zero ? any[2] : table).x == 0);

    *pointer = counter++;
    CHECK(table[N(1)] == 5 && counter == 6 && next() == 1 && next() == 2);
    CHECK((int4)(N(1), 2, 3, 4).abgr.r == 4 && __OPENCL_C_VERSION__ >= 200);
}
