// expect: MATCH
kernel void A(global const float* x, global int* y) {
  int i = get_global_id(0);
  y[i] = convert_int_sat_rte(tanh(x[i]) * 2e4f * 1e5f);
}
