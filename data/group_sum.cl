// One sum for each work-group, through local memory.
kernel void group_sum(global const uint* in, global uint* sums,
                      local uint* partial) {
  size_t me = get_local_id(0);
  partial[me] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    if (me < stride) partial[me] += partial[me + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (me == 0) sums[get_group_id(0)] = partial[0];
}
