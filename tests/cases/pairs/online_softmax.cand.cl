// expect: MATCH
// flags: --size 256
// It finds the maximum and the sum in one pass.
kernel void A(global const float* x, global float* y, int n) {
  int row = get_global_id(0) * n;
  float top = -INFINITY, sum = 0;
  for (int k = 0; k < n; k++) {
    float next = fmax(top, x[row + k]);
    sum = sum * exp(top - next) + exp(x[row + k] - next);
    top = next;
  }
  for (int k = 0; k < n; k++) y[row + k] = exp(x[row + k] - top) / sum;
}
