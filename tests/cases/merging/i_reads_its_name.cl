// expect: PASS alone
kernel void A(global int* a) { a[get_global_id(0)] += sizeof(__func__); }
