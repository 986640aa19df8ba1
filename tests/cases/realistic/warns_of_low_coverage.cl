// expect: PASS
// where: plan_warnings LIKE 'low coverage: %'
kernel void K(global float* a) {
  int i = get_global_id(0);
  if (get_work_dim() > 1) {
    for (int k = 0; k < 3; ++k) a[i] = a[i] > k ? sin(a[i]) : cos(a[i]);
  }
  a[i] += 1;
}
