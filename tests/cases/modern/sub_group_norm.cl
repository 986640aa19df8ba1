// expect: PASS
// needs: sub-groups
// where: memory_check = 'SAMPLED' AND has_race = 0 AND coverage = 1 AND detail LIKE '%the device picks its sub-groups%'
#pragma OPENCL EXTENSION cl_khr_subgroups : enable
kernel void normalise(global const char* in, ulong in_row, global float* out, int length, local float* sums) {
  global const float* x = (global const float*)(in + get_group_id(0) * in_row);
  float sum = 0;
  for (int i = get_local_id(0); i < length; i += get_local_size(0)) sum += x[i] * x[i];
  sum = sub_group_reduce_add(sum);
  if (get_sub_group_local_id() == 0) sums[get_sub_group_id()] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  sum = 0;
  for (uint i = 0; i < get_num_sub_groups(); ++i) sum += sums[i];
  for (int i = get_local_id(0); i < length; i += get_local_size(0))
    out[get_group_id(0) * length + i] = x[i] * rsqrt(sum / length);
}
