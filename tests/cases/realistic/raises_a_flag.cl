// expect: PASS
kernel void K(global const float* a, global int* differs) {
  if (a[get_global_id(0)] != a[get_global_id(0) + 1]) *differs = 1;
}
