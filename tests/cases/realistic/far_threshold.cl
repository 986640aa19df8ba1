// expect: PASS
kernel void K(global const float* a, global float* b) {
  int i = get_global_id(0);
  if (a[i] > -300 || a[i] < -400) return;
  b[i] = a[i];
}
