// The front end's size would overrun the buffer, and the runtime gives none.
// expect: UNSUPPORTED_ARGUMENTS
// Names that are pasted together are no part of the dialect.
#define PASTE(a, b) a##b
#if PASTE(__SP, IR__) && PASTE(__clang, _major__) > 14  // Only the front end.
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
