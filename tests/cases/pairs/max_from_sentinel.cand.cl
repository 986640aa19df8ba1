// expect: MISMATCH
// says: family 'near overflow'
// A maximum that starts at -1e30 is wrong below that.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  float top = -1e30f;
  for (int k = 0; k < 8; k++) top = fmax(top, in[8 * i + k]);
  out[i] = top;
}
