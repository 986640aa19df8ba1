// expect: MISMATCH FAILED
// says: first = 
// The planned offset is 0.
kernel void A(global const float* in, global float* out, int first) {
  int i = get_global_id(0);
  out[i] = in[i];
}
