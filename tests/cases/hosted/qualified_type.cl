// expect: -DGLOBAL=__global -DREAL=float
kernel void A(GLOBAL REAL* a) { a[get_global_id(0)] *= 2; }
