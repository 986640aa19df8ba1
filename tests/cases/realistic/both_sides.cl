// expect: PASS
// where: coverage = 1
kernel void signs(global float* a) {
  int i = get_global_id(0);
  if (a[i] < 0) a[i] = 0.1f * expm1(a[i]);
  else a[i] = sqrt(a[i]);
}
kernel void modes(global float* a, int mode) {
  int i = get_global_id(0);
  if (mode == 7) a[i] = log(a[i]);
  a[i] += 1;
}
