#define OFFSET(type, member) __builtin_offsetof(type, member)

typedef struct { char c; int3 v; short s; } Padded;
typedef struct __attribute__((packed)) { char c; int i; long l; short pair[2]; } Packed;
typedef struct { char c; int i __attribute__((aligned(32))); } Aligned;
#pragma pack(push, 2)
typedef struct { char c; long l; } Limited;
#pragma pack(pop)
typedef struct { int x, y; } Point;
typedef struct { Point ends[2]; char name[4]; } Line;
typedef union { uint word; uchar bytes[4]; struct { ushort low, high; }; float real; } Word;
typedef struct { int count; short items[]; } List;

Point swapped(Point p) {
    p = (Point){p.y, p.x};
    return p;
}

Line line(int x) { return (Line){{{x, 2}, {3, 4}}, "ab"}; }

void layouts(CONTEXT) {
    CHECK(sizeof(Padded) == 48 && OFFSET(Padded, v) == 16 && OFFSET(Padded, s) == 32);
    CHECK(sizeof(Packed) == 17 && OFFSET(Packed, pair[1]) == 15 && __alignof__(Packed) == 1);
    CHECK(sizeof(Aligned) == 64 && sizeof(Limited) == 10 && sizeof(List) == 4 && sizeof(Word) == 4);
    Packed packed[2] = {{1, 2, 3, {4, 5}}, {6, N(0x01020304), -8, {9, 10}}};
    packed[N(1)].l *= 2;
    CHECK(packed[N(1)].l == -16 && packed[1].pair[N(1)] == 10 && ((char *)packed)[N(18)] == 4);
    Aligned aligned[2];
    CHECK((size_t)&aligned[N(1)] % 32 == 0);
}

void values(CONTEXT) {
    Point a = {N(1), 2}, b = swapped(a), c;
    CHECK(a.x == 1 && b.x == 2 && b.y == 1 && swapped(swapped(b)).y == 1);
    CHECK((c = b = a).y == 2 && c.x == 1 && (N(0) ? a : swapped(a)).x == 2);
    CHECK(line(N(7)).ends[N(0)].x == 7 && line(0).name[N(1)] == 'b' && line(0).name[3] == 0);
    Word word = {N(0x3f800102)};
    CHECK(word.bytes[N(1)] == 1 && word.high == 0x3f80 && word.real > 1);
    word.low = 0;
    CHECK(word.real == 1);
    int room[3] = {2, N(0x00050004)};
    CHECK(((List *)room)->items[N(1)] == 5);
}

void initialisers(CONTEXT) {
    int sparse[] = {[4] = N(1), 2, [1] = 3};
    CHECK(sizeof sparse == 24 && sparse[N(0)] == 0 && sparse[N(1)] == 3 && sparse[N(5)] == 2);
    Line flat = {1, 2, 3, N(4), 'x'}, picked = {.ends[1].y = 5, "z", .ends[0] = {.y = N(6)}};
    CHECK(flat.ends[1].y == 4 && flat.name[0] == 'x' && flat.name[N(1)] == 0);
    CHECK(picked.ends[N(1)].y == 5 && picked.name[0] == 'z' && picked.ends[0].x == 0);
    Point again[2] = {{1, 2}, {3, 4}, [0] = {N(5)}};
    CHECK(again[0].x == 5 && again[0].y == 0 && again[1].y == 4);
    Word halves = {.high = N(1)};
    CHECK(halves.word == 0x10000);
    char exact[3] = "abc", rows[][3] = {"a", "bc"};
    CHECK(exact[N(2)] == 'c' && sizeof rows == 6 && rows[N(0)][2] == 0 && rows[N(1)][1] == 'c');
    int sum = 0;
    for (int i = 0; i < N(3); i++) {
        int fresh[20] = {1, [19] = 2}, *literal = (int[]){10, 20};
        sum += fresh[N(7)]++ + fresh[N(19)]++ + literal[N(1)]++;
    }
    CHECK(sum == 66);
}

void large_array(CONTEXT) {
    short table[5000];
    for (int i = 0; i < 5000; i += N(499))
        table[i] = i;
    CHECK(table[N(4990)] == 4990 && table[N(499)] == 499);
}

kernel void k(CONTEXT) {
    layouts(PASS_ON);
    values(PASS_ON);
    initialisers(PASS_ON);
    large_array(PASS_ON);
}
