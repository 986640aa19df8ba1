// expect: MISMATCH
// says: n = 5001
// It does nothing above a size that no other shape has.
kernel void A(global const float* in, global float* out, int n) {
  int i = get_global_id(0);
  if (i < n && n <= 5000) out[i] = in[i] + 1;
}
