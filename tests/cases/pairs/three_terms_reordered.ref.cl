kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  out[i] = in[3 * i] + in[3 * i + 1] + in[3 * i + 2];
}
