// expect: PASS
// where: plan LIKE '%"low":-100%' AND memory_check = 'FULL'
constant float kTable[64] = {1, 2, 3, [40] = 7};
kernel void K(global const int* x, global float* out) {
  out[get_global_id(0)] = kTable[x[get_global_id(0)] + 100];
}
