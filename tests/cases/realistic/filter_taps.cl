// expect: PASS
// where: $3 = 5
kernel void by_use(global const float* a, constant float* b, global float* c, int d) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < d; ++k) sum += a[i + k] * b[k];
  c[i] = sum;
}
kernel void by_name(global const float* in, global float* out, int stride, int pool_size) {
  int i = get_global_id(0);
  float most = 0;
  for (int k = 0; k < pool_size; ++k) most = fmax(most, in[i * stride + k]);
  out[i] = most;
}
