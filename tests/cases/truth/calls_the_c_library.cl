// expect: PASS
// where: simulator_match = 'IDENTICAL'
// PoCL's code for this copy calls memcpy, so it needs the whole link.
typedef struct { int numbers[300]; } Page;
kernel void K(global const Page* from, global Page* to) {
  to[get_global_id(0)] = from[get_global_id(0)];
}
