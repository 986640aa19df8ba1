// expect: INPUT_INSENSITIVE
kernel void A(global int* a) { a[get_global_id(0)] = 0; }
