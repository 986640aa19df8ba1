// expect: PASS
// where: $2 = 4 * gsize AND has_race = 0
kernel void K(global const float* a, global char* b, int c) {
  int at = get_global_id(0) * 4;
  for (int row = 0; row < 8; ++row, at += c) *(global float*)(b + at) = a[row];
}
