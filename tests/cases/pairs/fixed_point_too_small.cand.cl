// expect: MISMATCH
// Rounding moves every one of these integers, but not so far.
kernel void A(global const float* x, global int* y) {
  int i = get_global_id(0);
  y[i] = convert_int_sat_rte(tanh(x[i]) * 1.99e9f);
}
