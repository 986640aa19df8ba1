// expect: PASS INPUT_INSENSITIVE
// where: simulator_match IS NOT 'DIFFERENT'
// A compiler may assume that a signed sum does not overflow, and the simulator does not.
kernel void A(global int* a) {
  int n = a[get_global_id(0)];
  a[get_global_id(0)] = n + (n + INT_MAX > n);
}
