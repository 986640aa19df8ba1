// expect: PASS
// where: $1 = 4 * gsize
kernel void K(global float* a, int b) {
  for (int i = get_global_id(0); i < b; i += get_global_size(0)) a[i] *= 2;
}
