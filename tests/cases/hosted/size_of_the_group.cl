// expect: -DITEMS=128 -DRADIUS=2
kernel void A(global const float* a, global float* b) {
  local float own[ITEMS];
  own[get_local_id(0)] = a[get_global_id(0) + RADIUS];
  barrier(CLK_LOCAL_MEM_FENCE);
  b[get_global_id(0)] = own[ITEMS - 1 - get_local_id(0)];
}
