// expect: -DSCALEY=16
#define SCALEX 8
kernel void A(global int2* a) { a[get_global_id(0)] *= (int2)(SCALEX, SCALEY); }
