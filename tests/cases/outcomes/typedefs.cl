// A three-lane vector takes the room of four: 2 * 128 * (8 + 16 + 4) bytes.
// expect: PASS 7168
typedef double real;
typedef float3 point;
typedef global uint* counts;
enum mode { SLOW, FAST };
kernel void A(global real* a, global point* b, counts c, real k, enum mode m) {
  int i = get_global_id(0);
  a[i] += k + m;
  b[i] *= 2;
  c[i]++;
}
