// expect: FAILED
// says: line 8
// What nothing has written may be a NaN.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  float w[2];
  w[0] = in[i];
  out[i] = w[0] + 0 * w[1];
}
