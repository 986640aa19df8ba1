// expect: none
kernel void A(global int* a) { a[get_global_id(0)] = MIX(a[0], SALT); }
