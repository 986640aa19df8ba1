// expect: NO_MUTABLE_ARGUMENTS
kernel void A(global const int* a, constant int* b, local int* c) { c[0] = a[0]; }
