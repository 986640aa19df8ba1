// expect: PASS
// flags: --size 65536
// where: transferred_bytes = 2 * 8 * gsize
kernel void K(global const float* a, global float* b, int c, int h, int w, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  int x = i % w, y = i / w % h, k = i / w / h % c, image = i / w / h / c;
  b[((image * h + y) * w + x) * c + k] = a[i];
}
