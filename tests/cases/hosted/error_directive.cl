// expect: -DHAVE_SIZES
#ifndef HAVE_SIZES
#error the host must say so
#endif
kernel void A(global int* a) { a[get_global_id(0)] *= 3; }
