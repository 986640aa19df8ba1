// expect: PASS
// flags: --size 16384
// where: plan_warnings IS NULL AND active_fraction < 0.1
kernel void K(global const int* a, global int* sums, local int* own) {
  own[get_local_id(0)] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) != 0) return;
  int sum = 0;
  for (int i = 0; i < get_local_size(0); ++i) sum += own[i];
  sums[get_group_id(0)] = sum;
}
