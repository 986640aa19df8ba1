// expect: PASS
// where: memory_check = 'FULL'
// The front end never sees the second kernel.
typedef struct { int count; float sum; } Bin;
kernel void always(global int* a) { a[get_global_id(0)] *= 2; }
#ifndef cl_amd_media_ops
kernel void portable(global Bin* bins) { bins[2 * get_global_id(0)].sum *= 2; }
#endif
