// expect: INVALID_DYNAMIC_PARAMS
// where: detail LIKE 'the kernel works at 16/16%'
kernel void A(global float* a) {
  local float tile[16];
  int me = get_local_id(0);
  tile[15 - me] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[get_global_id(0)] = tile[me];
}
