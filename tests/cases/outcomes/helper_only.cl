// expect: NO_KERNELS
int twice(int x) { return 2 * x; }
