// expect: MISMATCH
// Most outputs are large and inexact, and the small ones are 1% off.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = i % 32 ? in[i] * 3e7f : in[i] * 0.33f;
}
