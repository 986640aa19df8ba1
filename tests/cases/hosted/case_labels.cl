// expect: -DMODE_A=16 -DMODE_B=4
kernel void A(global int* a) {
  switch (a[get_global_id(0)]) {
    case MODE_A: a[get_global_id(0)] = 1; break;
    case MODE_B: a[get_global_id(0)] = 2; break;
    default: a[get_global_id(0)] *= 3;
  }
}
