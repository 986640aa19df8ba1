// expect: PASS
// where: $2 = 32 AND $3 = 32 AND $4 = 32 AND $5 = 32
kernel void K(global const float* a, global float* b, int c, int d, int e, int f) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < e && y < f) b[y * e + x] = a[(y * d / f) * c + x * c / e];
}
