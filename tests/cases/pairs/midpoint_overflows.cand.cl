// expect: MISMATCH
// says: family 'near overflow'
// The sum of two large integers overflows.
kernel void A(global const int* in, global int* out) {
  int i = get_global_id(0);
  out[i] = (in[2 * i] + in[2 * i + 1]) >> 1;
}
