// expect: PASS 1024
kernel void A(global int* a) { a[get_global_id(0)] *= 2; }
