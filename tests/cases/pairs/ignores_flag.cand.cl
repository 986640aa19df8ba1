// expect: MISMATCH
// says: mode = 7
// The planned flag takes the one branch that it has.
kernel void A(global const float* in, global float* out, int mode) {
  int i = get_global_id(0);
  out[i] = in[i] * in[i];
}
