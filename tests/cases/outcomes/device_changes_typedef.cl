// The front end's size would overrun the buffer, and the runtime gives none.
// expect: UNSUPPORTED_ARGUMENTS
#if defined(__SPIR__) && __clang_major__ > 14  // Only the front end.
typedef int number;
#else
typedef long number;
#endif
kernel void A(global number* a) { a[get_global_id(0)] *= 2; }
