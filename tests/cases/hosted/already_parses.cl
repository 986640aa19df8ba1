// expect: none
#ifdef SCALE
#error never
#endif
kernel void A(global int* a) { a[get_global_id(0)] *= 5; }
