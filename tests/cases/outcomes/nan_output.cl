// NaN is not nondeterminism.
// expect: PASS 2048
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = i % 2 ? in[i] * 3.0f : sqrt(-1.0f - in[i]);
}
