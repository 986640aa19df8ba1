// expect: PASS
// where: memory_check = 'FULL' AND transferred_bytes = 2 * 4 * 3 * 1024
// No line of it is conditional, and the version still decides the length.
#define PER_ITEM (__OPENCL_VERSION__ / 100)
kernel void A(global int* a) {
  for (int k = 0; k < PER_ITEM; ++k) a[PER_ITEM * get_global_id(0) + k] *= 3;
}
