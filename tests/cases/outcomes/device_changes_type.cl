// The front end sees four-byte elements, and the device eight-byte ones.
// expect: PASS 2048
#if defined(__SPIR__) && __clang_major__ > 14  // Only the front end.
#define T int
#else
#define T long
#endif
kernel void A(global T* a) { a[get_global_id(0)] *= 2; }
