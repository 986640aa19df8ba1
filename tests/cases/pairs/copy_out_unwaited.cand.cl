// expect: FAILED
// says: line 9
// Nothing waits for the copy of its result.
kernel void A(global const float* in, global float* out) {
  local float tile[128];
  int l = get_local_id(0), first = get_group_id(0) * 128;
  tile[l] = 2 * in[first + l];
  barrier(CLK_LOCAL_MEM_FENCE);
  async_work_group_copy(out + first, tile, 128, 0);
}
