// expect: NO_ARGUMENTS
kernel void A() {}
