void shapes(CONTEXT) {
    CHECK(sizeof(char3) == 4 && __alignof__(long16) == 128 && vec_step(float3) == 4 && vec_step(int) == 1);
    int4 v = (int4)(N(1), (int2)(2, 3), 4), braced = {N(1), 2, 3, 4};
    CHECK(SAME(v, braced) && SAME((int3)N(5), (int3)(5, 5, 5)) && SAME((int2)true, (int2)(-1)));
    CHECK(SAME(v.wzyx.lo, (int2)(4, 3)) && SAME(v.xxy, (int3)(1, 1, 2)) && v.odd.y == 4);
    int16 wide = (int16)(v, v * 10, (int8)(v.even, v.odd, -v));
    CHECK(wide.sF == -4 && wide.S7 == 40 && SAME(wide.hi.lo, (int4)(1, 3, 2, 4)));
    CHECK(SAME(wide.s0a5f, (int4)(1, 2, 20, -4)) && v.xyz.hi.x == 3 && wide[N(6)] == 30);
}

void stores(CONTEXT) {
    int8 v = N(0);
    v.s71 = (int2)(1, 2);
    v.even.hi = 3;
    v.lo.z++;
    v.s01 += v.s10;
    v[N(5)] = 9;
    CHECK(SAME(v, (int8)(2, 2, 1, 0, 3, 9, 3, 1)));
    v.s0123 = v.s3210;
    CHECK(SAME(v.lo, (int4)(0, 1, 2, 2)));
    short3 three[2] = {(short3)(1, 2, 3), (short3)(N(4))};
    three[N(0)].zx = three[1].xy;
    CHECK(SAME(three[0], (short3)(4, 2, 4)) && ((short *)three)[N(4)] == 4);
}

void operators(CONTEXT) {
    uchar2 bytes = (uchar2)(N(200), 1);
    CHECK(SAME(bytes + bytes, (uchar2)(144, 2)) && SAME(bytes << 9, (uchar2)(144, 2)));
    CHECK(SAME(-bytes, (uchar2)(56, 255)) && SAME(~bytes, (uchar2)(55, 254)));
    float2 reals = (float2)(N(1), 0);
    CHECK(IS(char2, bytes < bytes) && IS(int2, !reals) && IS(long2, (ulong2)1 == 1));
    CHECK(SAME(reals > 0, (int2)(-1, 0)) && SAME(!reals, (int2)(0, -1)) && SAME(reals * 2, (float2)(2, 0)));
    CHECK(SAME(reals && 1, (int2)(-1, 0)) && SAME(reals || reals.yx, (int2)(-1)));
    int2 mask = (int2)(N(1), INT_MIN);
    CHECK(SAME(reals * (bool)N(1), reals) && SAME((float2)(bool)N(1), (float2)-1) && (int2)(true).x == 1);
    CHECK(SAME(mask ? reals : 5.0f, (float2)(5, 0)) && SAME(mask ? 1 : 2, (int2)(2, 1)));
    CHECK(SAME(zero ? mask : 3, (int2)3) && SAME(mask++, (int2)(1, INT_MIN)) && mask.x == 2);
    CHECK(SAME((int2)(N(-7), 7) / 2, (int2)(-3, 3)) && SAME((long2)(N(-8)) >> (long2)(1, 65), (long2)-4));
}

void reinterpretation(CONTEXT) {
    CHECK(SAME(as_uchar4(N(0x04030201)), (uchar4)(1, 2, 3, 4)) && as_long((int2)(N(1), 1)) == 0x100000001);
    CHECK(SAME(as_int3((int4)(N(1), 2, 3, 4)), (int3)(1, 2, 3)) && as_float4((float3)N(2)).z == 2);
}

kernel void k(CONTEXT) {
    shapes(PASS_ON);
    stores(PASS_ON);
    operators(PASS_ON);
    reinterpretation(PASS_ON);
}
