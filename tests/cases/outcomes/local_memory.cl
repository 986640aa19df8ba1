// Local buffers are not transferred.
// expect: PASS 1024
kernel void A(global int* a, local int* staging) {
  staging[get_local_id(0)] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[get_global_id(0)] = staging[get_local_size(0) - 1 - get_local_id(0)];
}
