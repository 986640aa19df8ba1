// expect: WRONG_OUTPUT
// where: simulator_match = 'DIFFERENT' AND run_count = 0 AND detail LIKE 'sums[0] is %'
// The kernel is right, and PoCL 3.1 miscompiles it.
kernel void group_sum(global const uint* in, global uint* sums,
                      local uint* partial) {
  int me = get_local_id(0);
  partial[me] = in[get_global_id(0)];
  for (int stride = 1; stride < get_local_size(0); stride *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me % (2 * stride) == 0) partial[me] += partial[me + stride];
  }
  if (me == 0) sums[get_group_id(0)] = partial[0];
}
