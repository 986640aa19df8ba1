// expect: PASS
// where: $1 = 4 * gsize AND $2 * wgsize = gsize AND has_race = 0
kernel void K(global float* a, int b, int c) {
  for (int i = get_global_id(0); i < b; i += c * 128) a[i] *= 2;
}
