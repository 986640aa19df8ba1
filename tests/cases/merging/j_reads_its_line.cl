// expect: PASS merged
kernel void A(global int* a) { a[get_global_id(0)] += __LINE__; }
