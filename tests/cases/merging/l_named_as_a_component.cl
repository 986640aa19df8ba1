// expect: PASS alone
constant float x = 2;
kernel void A(global float2* a) { a[get_global_id(0)].x *= x; }
