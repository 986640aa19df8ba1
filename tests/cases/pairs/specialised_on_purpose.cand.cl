// expect: MATCH
// flags: --only-given-sizes
// It needs n to be the range, and the user says so.
kernel void A(global const float* in, global float* out, int n) {
  int i = get_global_id(0);
  out[i] = in[i] + 1;
}
