// expect: PASS
kernel void A(global float* a) { a[get_global_id(0)] = copysign(a[get_global_id(0)] * 2, log(a[get_global_id(0)] - 0.5f)); }
