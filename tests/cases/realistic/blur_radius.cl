// expect: PASS
// where: $2 BETWEEN 32 AND 34 AND $3 = $2 AND $4 = 2 AND active_fraction = 1
kernel void clamped(global const float* a, global float* b, int c, int d, int e) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= c || y >= d) return;
  float sum = 0;
  for (int j = max(y - e, 0); j <= min(y + e, d - 1); ++j)
    for (int i = max(x - e, 0); i <= min(x + e, c - 1); ++i) sum += a[j * c + i];
  b[y * c + x] = sum;
}
kernel void guarded(global const float* a, global float* b, int c, int d, int e) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= c || y >= d) return;
  float sum = 0;
  for (int i = -e; i <= e; ++i)
    if (x + i >= 0 && x + i < c) sum += a[y * c + x + i];
  b[y * c + x] = sum;
}
