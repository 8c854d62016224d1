int into_loop(int start) {
    int i = start, sum = 0;
    if (start)
        goto inside;
    for (i = 0; i < 4; i++) {
        sum += 100;
    inside:
        sum += i;
    }
    return sum;
}

// The switch jumps into the middle of the loop.
int interleaved(int count) {
    int rounds = (count + 2) / 3, steps = 0;
    switch (count % 3) {
    case 0:
        do {
            steps++;
        case 2:
            steps++;
        case 1:
            steps++;
        } while (--rounds > 0);
    }
    return steps;
}

int falls_through(long key) {
    int sum = 0;
    switch (key) {
        sum = -1;
    case -1:
        sum += 1;
    default:
        sum += 10;
    case 1L << 32:
        sum += 100;
        break;
    case 0:
    case 1:
        return 7;
    }
    return sum;
}

kernel void inner(global int *out, int value) { *out = value; }

kernel void k(CONTEXT) {
    CHECK(into_loop(N(0)) == 406 && into_loop(N(2)) == 105);
    CHECK(interleaved(N(7)) == 7 && interleaved(N(8)) == 8 && interleaved(N(9)) == 9);
    CHECK(falls_through(N(-1)) == 111 && falls_through(N(5)) == 110 && falls_through(N(0)) == 7);
    CHECK(falls_through((long)N(1) << 32) == 100);

    int sum = 0;
    for (int i = 0; i < N(9); i++) {
        switch (i % 3) {
        case 0:
            continue;
        case 1:
            break;
        default:
            if (i > 4)
                goto done;
        }
        sum += i;
    }
done:
    CHECK(sum == 7);

    int left = N(3), passes = 0;
    do {
        if (left == 2)
            continue;
        passes++;
    } while (--left);
    CHECK(passes == 2);

again:
    if (++left < N(5))
        goto again;
    CHECK(left == 5);

    if (zero)
        if (!zero)
            sum = 1;
        else
            sum = 2;
    CHECK(sum == 7);

    for (int sum = 0; sum < 1; sum++) {
        int sum = N(40);
        left = sum;
    }
    CHECK(sum == 7 && left == 40);

    sum = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
#pragma unroll 2
        for (int j = 0; j < N(5); j++)
            __attribute__((opencl_unroll_hint(1))) for (int l = 0; l < 2; l++) sum += i * j;
    CHECK(sum == 120);

    inner(marks, N(6));
    CHECK(marks[0] == 6);
}
