// expect: NO_KERNELS
#if defined(__SPIR__) && __clang_major__ > 14  // Only the front end.
kernel void A(global int* a) { a[0]++; }
#endif
