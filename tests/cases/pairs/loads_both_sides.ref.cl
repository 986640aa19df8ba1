kernel void A(global const float* x, global const float* a, global const float* b, global float* out, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = x[i] > 0.5f ? a[i] : b[i];
}
