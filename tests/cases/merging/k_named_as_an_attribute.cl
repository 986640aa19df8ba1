// expect: PASS alone
constant int packed = 1;
struct __attribute__((packed)) Pair { char tag; int value; };
kernel void A(global int* a) { a[get_global_id(0)] += sizeof(struct Pair) + packed; }
