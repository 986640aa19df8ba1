// Writes only if every lane of every scalar is the global size, 128.
// expect: PASS 1024
kernel void A(global int* a, uchar b, short c, ulong d, float e, double f,
              int3 g, float16 h, char i) {
  if (b == 128 && c == 128 && d == 128 && e == 128 && f == 128 &&
      all(g == 128) && all(h == 128.0f) && i == -128) {
    a[get_global_id(0)]++;
  }
}
