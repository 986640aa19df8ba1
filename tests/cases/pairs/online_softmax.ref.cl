kernel void A(global const float* x, global float* y, int n) {
  int row = get_global_id(0) * n;
  float top = -INFINITY, sum = 0;
  for (int k = 0; k < n; k++) top = fmax(top, x[row + k]);
  for (int k = 0; k < n; k++) sum += exp(x[row + k] - top);
  for (int k = 0; k < n; k++) y[row + k] = exp(x[row + k] - top) / sum;
}
