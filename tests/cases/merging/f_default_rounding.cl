// expect: PASS merged
kernel void A(global float* a) { size_t i = get_global_id(0); a[i] = a[i] * a[i] + 0.3f; }
