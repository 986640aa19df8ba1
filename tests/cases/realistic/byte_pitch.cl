// expect: PASS
// where: $1 = 3 * 32 AND $2 = 0 AND $4 = 4 * 32 AND $5 = 0 AND has_race = 0
kernel void K(global const uchar* a, int b, int c, global uchar* d, int e, int f, int g, int h) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= h || y >= g) return;
  global const uchar* pixel = a + mad24(y, b, mad24(x, 3, c));
  *(global float*)(d + mad24(y, e, mad24(x, 4, f))) = pixel[0] + pixel[1] + pixel[2];
}
