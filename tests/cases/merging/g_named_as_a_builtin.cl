// expect: PASS alone
kernel void dot(global int* a) { a[get_global_id(0)]++; }
