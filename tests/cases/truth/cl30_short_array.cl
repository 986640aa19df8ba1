// expect: OUT_OF_BOUNDS
// flags: --build-options=-cl-std=CL3.0
kernel void A(global int* a) {
  int window[3] = {a[get_global_id(0)], 2, 3}, total = 0;
  for (int k = 0; k <= 3; ++k) total += window[k];
  a[get_global_id(0)] = total;
}
