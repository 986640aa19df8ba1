// expect: NULL NULL
kernel void A(global int* a) { a[0] = a[1] + 1; }
#include "absent.h"
