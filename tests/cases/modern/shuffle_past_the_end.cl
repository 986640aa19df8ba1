// expect: PASS
// needs: Intel's sub-groups
// where: memory_check = 'FULL' AND grewe_compute_operation_count > 0
// The last work-item of each sub-group gets an undefined value, so no output is wrong.
__attribute__((intel_reqd_sub_group_size(16)))
kernel void next(global const int* x, global int* y) {
  int i = get_global_id(0);
  y[i] = intel_sub_group_shuffle(x[i], get_sub_group_local_id() + 1);
}
