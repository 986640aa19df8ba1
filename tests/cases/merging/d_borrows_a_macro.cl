// expect: PROGRAM_COMPILATION_FAILURE alone
kernel void A(global float* a) { a[get_global_id(0)] *= SCALE; }
