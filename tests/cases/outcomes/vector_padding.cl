// What lands in the fourth lane of a three-lane vector is no output.
// expect: NO_OUTPUT
kernel void A(global int3* a) { ((global int*)a)[4 * get_global_id(0) + 3] = 7; }
