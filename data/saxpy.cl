// y = a * x + y, the usual first kernel.
kernel void saxpy(global const float* x, global float* y, float a, int n) {
  int i = get_global_id(0);
  if (i < n) y[i] = a * x[i] + y[i];
}
