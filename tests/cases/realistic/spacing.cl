// expect: PASS
// where: $2 = 1 AND $3 = 1024
kernel void K(global const float* a, global float* b, int c, int d) {
  int i = get_global_id(0);
  if (i * c < d) b[i] = a[i * c];
}
