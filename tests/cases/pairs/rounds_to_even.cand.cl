// expect: MISMATCH
// says: family 'ties'
// rint() and round() differ only on halves.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = rint(in[i]);
}
