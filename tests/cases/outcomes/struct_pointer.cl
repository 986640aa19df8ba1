// expect: UNSUPPORTED_ARGUMENTS
typedef struct { int a; float b; } Pair;
kernel void A(global Pair* pairs) { pairs[get_global_id(0)].a++; }
