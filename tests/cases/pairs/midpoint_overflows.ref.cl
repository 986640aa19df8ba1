kernel void A(global const int* in, global int* out) {
  int i = get_global_id(0);
  out[i] = hadd(in[2 * i], in[2 * i + 1]);
}
