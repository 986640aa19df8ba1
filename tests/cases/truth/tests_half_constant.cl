// expect: OUT_OF_BOUNDS
// PoCL has no half type, so it takes the branch that overruns.
kernel void A(global float* a) {
  size_t i = get_global_id(0);
  float t[2] = {a[i], 2};
#ifdef HALF_MAX
  a[i] += t[i & 1];
#else
  a[i] += t[i & 7];
#endif
}
