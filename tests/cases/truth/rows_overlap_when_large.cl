// expect: PASS NONDETERMINISTIC
// flags: --size 262144/256
// Rows wider than 256 overlap, which is a race that the sample does not see.
kernel void A(global float* a) { a[get_global_id(1) * 256 + get_global_id(0)] *= 3; }
