// expect: PASS 512
kernel void A(global half* a) {
  vstore_half(vload_half(get_global_id(0), a) * 2, get_global_id(0), a);
}
