// The front end's size would overrun the buffer, and the runtime gives none.
// expect: UNSUPPORTED_ARGUMENTS
#if defined(__SPIR__) && __clang_major__ > 14  // Only the front end.
typedef int number;
#else
typedef long number;
#endif
kernel void A(global number* a) { a[get_global_id(0)] *= 2; }

// Its other typedefs still hold.
// expect: PASS 1024
typedef float real;
typedef short small;
kernel void B(global real* a, small k) { a[get_global_id(0)] *= k; }
