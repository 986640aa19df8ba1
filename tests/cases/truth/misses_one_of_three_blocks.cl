// expect: PASS
// where: round(3 * coverage, 6) = 2
kernel void K(global float* a) {
  int i = get_global_id(0);
  if (get_work_dim() == 2) a[i] = 0;
  a[i] += 1;
}
