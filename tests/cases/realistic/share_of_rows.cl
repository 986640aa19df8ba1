// expect: PASS
// where: $2 = 32 AND $3 = 32 AND $4 = 1
kernel void K(global float* a, int b, int c, int d, int e) {
  int x = get_global_id(0), first = get_global_id(1) * e;
  if (x >= d) return;
  for (int y = first; y < min(c, first + e); ++y) a[y * b + x] *= 2;
}
