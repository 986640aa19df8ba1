// expect: PASS
// flags: --size 16384
// where: $3 = 128 AND $4 = 128 AND $5 = 128
kernel void K(global const float* a, global const float* b, global float* c, int d, int e, int f) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= e || y >= d) return;
  float sum = 0;
  for (int k = 0; k < f; ++k) sum += a[y * f + k] * b[k * e + x];
  c[y * e + x] = sum;
}
