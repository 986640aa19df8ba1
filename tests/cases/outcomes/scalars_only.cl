// expect: NO_MUTABLE_ARGUMENTS
kernel void A(int n) {}
