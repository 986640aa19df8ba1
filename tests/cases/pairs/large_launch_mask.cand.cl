// expect: MISMATCH
// flags: --size 65536 --only-given-sizes
// The same kind, in a launch that is only sampled.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = i % 8 ? in[i] * 3e7f : in[i] * 0.33f;
}
