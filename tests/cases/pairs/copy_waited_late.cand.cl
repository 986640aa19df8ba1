// expect: FAILED
// says: before its group has waited
// It reads the tile while the copy may be under way.
kernel void A(global const float* in, global float* out) {
  local float tile[128];
  int l = get_local_id(0), first = get_group_id(0) * 128;
  tile[l] = in[first + l];
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t copy = async_work_group_copy(tile, in + first, 128, 0);
  out[first + l] = 2 * tile[l];
  wait_group_events(1, &copy);
}
