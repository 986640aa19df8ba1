// The error could change the meaning of anything after it.
// expect: NULL NULL
typedef REAL real;
kernel void A(global real* a) { a[0] = a[1] + 1; }
