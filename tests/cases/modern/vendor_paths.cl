// expect: PASS
// needs: sub-groups
// where: memory_check = 'FULL' AND has_race = 0 AND simulator_match NOT NULL AND grewe_compute_operation_count > 0
// Only a vendor's path defines the sizes. Each sub-group takes one row of 4-bit blocks.
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
#if defined(cl_intel_required_subgroup_size)
#define LANES 16
#define FIXED_LANES __attribute__((intel_reqd_sub_group_size(16)))
#elif defined(cl_qcom_reqd_sub_group_size)
#define LANES 64
#define FIXED_LANES __attribute__((qcom_reqd_sub_group_size("half")))
#endif
typedef struct { ushort scale; uchar nibbles[16]; } Block;
FIXED_LANES kernel void quantised_rows(global const void* weights, ulong weights_start,
                                       global const float* x, global float* y, int blocks) {
  int row = get_group_id(0) * get_num_sub_groups() + get_sub_group_id();
  global const Block* own = (global const Block*)((global const char*)weights + weights_start) + row * blocks;
  float sum = 0;
  for (int b = get_sub_group_local_id(); b < blocks; b += LANES) {
    float scale = vload_half(0, (global const half*)&own[b].scale);
    for (int i = 0; i < 16; ++i)
      sum += scale * ((own[b].nibbles[i] & 15) * x[32 * b + i] + (own[b].nibbles[i] >> 4) * x[32 * b + i + 16]);
  }
  sum = sub_group_reduce_add(sum);
  if (get_sub_group_local_id() == 0) y[row] = sum;
}
