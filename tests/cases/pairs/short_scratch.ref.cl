kernel void A(global const float* in, global float* out, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += in[i * n + k];
  out[i] = sum;
}
