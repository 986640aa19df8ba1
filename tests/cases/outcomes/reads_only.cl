// expect: NO_OUTPUT
kernel void A(global int* a) { int x = a[get_global_id(0)]; }
