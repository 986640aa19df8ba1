// expect: OUT_OF_BOUNDS
// No size is right: in a smaller group, the last work-item reads an unset element.
kernel void A(global float* a) {
  local float tile[128];
  size_t me = get_local_id(0);
  tile[me] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[get_global_id(0)] = tile[me + 1];
}
