// expect: PASS
// where: coverage = 1
// The other arm of the inlined function is no part of the kernel.
float scaled(float x, int twice) { return twice ? 2 * x : sqrt(x); }
kernel void K(global float* a, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  a[i] = scaled(a[i], 1);
}
