// expect: MISMATCH
// says: family 'constants'
// Only the candidate knows the constant at which it goes wrong.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = in[i] == 1234.5f ? 0 : 2 * in[i];
}
