kernel void A(global const float* in, global int* out) {
  int i = get_global_id(0), best = 0;
  for (int k = 1; k < 6; k++)
    if (in[6 * i + k] > in[6 * i + best]) best = k;
  out[i] = best;
}
