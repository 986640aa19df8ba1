// expect: PASS
// where: $1 = 32 AND $2 = 4
kernel void K(global float* a, int b, int c) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= b) return;
  for (int k = 0; k < c; ++k) a[(y * b + x) * c + k] *= 2;
}
