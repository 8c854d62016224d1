typedef struct Node { int value; constant struct Node *next; } Node;
constant Node last = {3, 0};
constant Node nodes[] = {{1, &nodes[1]}, {2, &last}};
constant int squares[] = {0, 1, 4, 9};
constant int *constant third = squares + 2;
constant char *constant names[] = {"zero", "one"};
constant float4 halves = (float4)(1, 2, 3, 4) * 0.5f;
constant int again[2][2] = {{1, 2}, {3, 4}, [0] = {5}};

void advance(int **p) { ++*p; }
int corner(int rows[][3]) { return rows[1][2]; }

kernel void k(CONTEXT) {
    int sum = 0;
    for (constant Node *node = nodes + zero; node; node = node->next)
        sum = sum * 10 + node->value;
    CHECK(sum == 123 && third[N(1)] == 9 && names[N(1)][2] == 'e' && halves.w == 2);
    CHECK(again[N(0)][0] == 5 && again[N(0)][1] == 0 && again[N(1)][1] == 4);

    int grid[2][3] = {{1, 2, 3}, {4, 5, N(6)}}, *p = grid[0], (*row)[3] = grid + N(1);
    advance(&p);
    CHECK(*p == 2 && N(1)[p] == 3 && (*row)[0] == 4 && corner(grid) == 6);
    CHECK(row - grid == 1 && grid[0] - p == -1 && sizeof *row == 12 && p > grid[0] && p <= *row);
    CHECK(*(int *)((char *)p + N(4)) == 3 && *(int *)((size_t)p + N(4)) == 3);
    CHECK(((short *)grid)[N(2)] == 2 && as_int(((float *)grid)[N(0)]) == 1);

    int other = 7, *either = zero ? p : &other, *none = zero ? p : 0;
    *either += 1;
    CHECK(other == 8 && !none && none == NULL && either != none);

    local int shared[4], lone;
    local int *spot = zero ? &lone : shared + N(1);
    *(local char4 *)spot = (char4)(1, 0, 0, 1);
    CHECK(shared[1] == 0x01000001 && spot - shared == 1 && spot != &lone);

    global int *cell = (global int *)((ulong)marks + zero);
    *(global uchar *)cell = 9;
    CHECK(marks[0] == 9 && cell == marks && (global void *)(cell + 1) > (global void *)marks);

    volatile int counter = N(1);
    counter += counter;
    CHECK(counter == 2);
}
