// expect: PASS
// flags: --device oclgrind --size 64
// where: detail LIKE '%built with -cl-opt-disable%'
kernel void A(global uint* a, global const uint* b) {
  size_t i = get_global_id(0);
  a[i] = (a[i] > b[i] ? a[i] - b[i] : 0) + (b[i] << 3 | b[i] >> 29);
}
