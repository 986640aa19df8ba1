// Renamed, it would build.
// expect: PROGRAM_COMPILATION_FAILURE alone
typedef int dev_image_t;
kernel void A(global int* a) { a[get_global_id(0)] += (dev_image_t)1; }
