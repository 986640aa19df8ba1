// expect: MISMATCH
// says: family 'constants'
// It leaves out the threshold itself.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = in[i] > 0.3f ? 1 : in[i];
}
