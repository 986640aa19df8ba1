// expect: PASS
// where: $2 <= 1 AND $3 <= 1025 AND active_fraction > 0.99
kernel void border(global const float* a, global float* b, int c, int d) {
  int i = get_global_id(0);
  if (i < c || i >= d) return;
  b[i] = a[i] * 2;
}
kernel void padding(global const float* a, global float* b, int c, int d) {
  int i = get_global_id(0), from = i - c;
  b[i] = from >= 0 && from < d ? a[from] : 0;
}
