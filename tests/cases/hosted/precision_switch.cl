// expect: -DSINGLE_PRECISION
#ifdef SINGLE_PRECISION
#define NUMBER float
#elif DOUBLE_PRECISION
#define NUMBER double
#endif
kernel void A(global NUMBER* a) { a[get_global_id(0)] *= 3; }
