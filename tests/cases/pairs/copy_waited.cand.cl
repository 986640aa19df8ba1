// expect: MATCH
// It waits for both of its copies.
kernel void A(global const float* in, global float* out) {
  local float tile[128];
  int l = get_local_id(0), first = get_group_id(0) * 128;
  event_t copy = async_work_group_copy(tile, in + first, 128, 0);
  wait_group_events(1, &copy);
  tile[l] *= 2;
  barrier(CLK_LOCAL_MEM_FENCE);
  copy = async_work_group_copy(out + first, tile, 128, 0);
  wait_group_events(1, &copy);
}
