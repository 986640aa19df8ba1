// expect: PASS 2048
kernel void A(constant int* table, global int* out) {
  out[get_global_id(0)] = table[get_global_id(0)] + 1;
}
