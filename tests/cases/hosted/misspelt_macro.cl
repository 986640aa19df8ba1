// expect: none
#define BLOCK_SIZE 8
kernel void A(global int* a) { a[get_global_id(0) * BLOCK_SIZE] *= BLOCK_SIZ; }
