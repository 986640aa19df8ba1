// expect: -DTILE=16
kernel void A(global float* a) {
  float window[TILE];
  for (int i = 0; i < TILE; i++) window[i] = a[get_global_id(0)] + i;
  a[get_global_id(0)] = window[TILE - 1];
}
