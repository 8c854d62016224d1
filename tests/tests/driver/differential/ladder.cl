// A generated kernel of the deep family, shrunk while NVIDIA's driver still got it wrong.
#define KEY(x, bound) (((x) * 0x9e3779b9u >> 12) % (bound))
#define RESULT (h ^ a * 3 ^ b * 5)
#define EXCHANGE(by) ring[get_local_id(0)] = h; barrier(CLK_LOCAL_MEM_FENCE); \
    h += ring[(get_local_id(0) + by) % GROUP] >> 3; barrier(CLK_LOCAL_MEM_FENCE)
uint f5(global uint *out, local uint *ring, uint h, uint u, int n) {
uint a = 1, b = 2;
{
uint k6 = KEY(u += 3, 59);
uint t = k6 == 0 ? (out[10] = h + 24694) :
7;
h += t;
a += h;
end7:;
}
return ~RESULT;
}
kernel void k(global uchar *data, global const uchar *in, local uchar *scratch, int n) {
global uint *out = (global uint *)data + get_global_id(0) * 64;
local uint *ring = (local uint *)scratch;
uint u = get_group_id(0) * 7 + n + 63009, a = 0, b = n;
uint h = get_global_id(0) + ((global const uint *)in)[get_global_id(0)] + 63009;
for (int r = 0; r < n; r++, h += r) {
{
uint k1 = KEY(h, 30);
int fuel4 = 2;
if (k1 == 0) goto L3_0; h = h * 3 + 19781;
if (k1 == 1) goto L3_1; h += out[63];
if (k1 == 2) goto L3_2; h = h * 3 + 60320;
if (k1 == 4) goto L3_4; h ^= 31450;
if (k1 == 5) goto L3_5; out[12] = h + 13812;
if (k1 == 6) goto L3_6; h ^= 25623;
if (k1 == 7) goto L3_7; out[21] = h + 33057;
if (k1 == 8) goto L3_8; b = a ^ 32896;
if (k1 == 9) goto L3_9; h = h * 3 + 26024;
if (k1 == 10) goto L3_10;
if (k1 == 11) goto L3_11; h = h * 3 + 65511;
if (k1 == 12) goto L3_12;
if (k1 == 13) goto L3_13; out[20] = h + 27778;
if (k1 == 14) goto L3_14; out[56] = h + 25552;
if (k1 == 15) goto L3_15; out[49] = h + 14445;
if (k1 == 16) goto L3_16; out[26] = h + 54634;
if (k1 == 17) goto L3_17;
if (k1 == 18) goto L3_18; h = h * 3 + 37153;
if (k1 == 19) goto L3_19; b = a ^ 26014;
if (k1 == 20) goto L3_20; h = h * 3 + 14130;
if (k1 == 21) goto L3_21; out[21] = h + 41177;
if (k1 == 22) goto L3_22; b = a ^ 3102;
if (k1 == 23) goto L3_23; h ^= 41462;
if (k1 == 24) goto L3_24; a += 63187;
if (k1 == 25) goto L3_25; h ^= 34555;
L3_25:; out[17] = h + 37626;
L3_24:; out[49] = h + 12851;
L3_23:;
L3_22:; h = h * 3 + 53518;
L3_21:; h += out[17];
L3_20:; b = a ^ 12407;
L3_19:; h += out[12];
L3_18:; h += out[63];
L3_17:; out[59] = h + 50726;
L3_16:; h = h * 3 + 50462;
L3_15:; h ^= 28853;
L3_14:; a += 24203;
L3_13:; h ^= 45482;
L3_12:; b = a ^ 65100;
L3_11:; h += out[10];
L3_10:; h = h * 3 + 18510;
L3_9:; out[17] = h + 7291;
L3_8:; h = h * 3 + 57045;
L3_7:;
L3_6:; out[44] = h + 54575;
L3_5:; h = h * 3 + 28569;
L3_4:;
L3_2:; h = h * 3 + 7051;
L3_1:; b = a ^ 29897;
L3_0:; h = h * 3 + 42498;

a += h;
end2:;
}
b += h;
}
h += f5(out, ring, h, u, n);
{
uint k8 = KEY(h, 17);
uint t = k8 <= 0 ? (0u) :
7;
h += t;
a += h;
end9:;
}
*out = ~RESULT;
}
