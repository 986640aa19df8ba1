// expect: INPUT_INSENSITIVE
// Its bound decides where it writes, but not what.
kernel void A(global int* out, int count) {
  if (get_global_id(0) < count) out[get_global_id(0)] = -7;
}
