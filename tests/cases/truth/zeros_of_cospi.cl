// expect: PASS
// The simulator gives tiny numbers where the right result is 0.
kernel void A(global float* a) { a[get_global_id(0)] *= cospi(get_global_id(0) % 4 * 0.5f); }
