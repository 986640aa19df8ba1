kernel void A(global const float* in, global float* out, int first) {
  int i = get_global_id(0);
  out[i] = in[first + i];
}
