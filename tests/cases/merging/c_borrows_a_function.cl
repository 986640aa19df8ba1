// expect: PROGRAM_COMPILATION_FAILURE alone
float helper(float v);
kernel void A(global float* a) { a[get_global_id(0)] = helper(a[get_global_id(0)]); }
