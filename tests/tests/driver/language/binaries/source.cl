// The source of the stored binaries, each of which is named for its format's version. A binary is
// written once, with `vkcl compile source.cl -e binary`, and never changed.

typedef struct { char bias; float2 gain; } Tuning;
typedef struct { int low, high; } Range;

constant int primes[] = {2, 3, 5, 7};
constant int *constant tail = primes + 2;
const sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

static Range around(int x) { return (Range){x - 1, x + 1}; }

__attribute__((reqd_work_group_size(2, 1, 1)))
kernel void k(global int *restrict out, Tuning tuning, local uint *counter) {
    local short pair[2];
    int id = get_local_id(0), steps[8] = {1};
    pair[id] = tail[id] + tuning.bias;
    *counter = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(counter);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id)
        return;
#pragma unroll 2
    for (uint i = 1; i < 8 && i <= *counter * 2; i++)
        switch (i % 3) {
        case 0:
            steps[i] = steps[i - 1] << 2 | 1;
            break;
        default:
            steps[i] = around(steps[i - 1]).high / (id + 1);
        }
    float2 whole, part = fract(tuning.gain * 2 + 0.25f, &whole);
    vstore2(convert_int2_sat_rte(exp2(whole)), 0, out);
    out[2] = max((int2)(pair[0], pair[1]), 0).y;
    out[3] = steps[4];
    out[4] = (part > 0.5f ? 10 : 20).x + (long)-part.y;
    printf("%s %d\n", "stored", popcount(out[3]));
}

kernel void copy(read_only image2d_t from, write_only image2d_t to, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, nearest, at) + read_imagef(from, sampler, (float2)0));
}
