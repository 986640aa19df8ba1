// expect: PASS merged
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef struct Item { double value; int tag; } Item;
constant float STEP = 2;
float helper(float v) { const float SCALE = 5; return min(v, 0.5f) * SCALE * M_PI_F + STEP; }
kernel void A(global Item* a) { a[get_global_id(0)].value = helper(a[get_global_id(0)].value); }
kernel void B(global int* a) {
  local int tile[128];
  tile[get_local_id(0)] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[get_global_id(0)] += tile[127 - get_local_id(0)];
}
