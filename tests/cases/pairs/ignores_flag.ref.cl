kernel void A(global const float* in, global float* out, int mode) {
  int i = get_global_id(0);
  out[i] = mode == 7 ? -in[i] : in[i] * in[i];
}
