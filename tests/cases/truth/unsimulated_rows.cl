// expect: PASS
// where: memory_check = 'NONE' AND transferred_bytes = 2 * 4 * (1024 + 40 * 1024)
// Oclgrind lacks this built-in, so only the analysis can say how long `in` is.
kernel void A(global const uint* in, global uint* out) {
  size_t i = get_global_id(0);
  out[i] = __builtin_bitreverse32(in[40 * i + 39]);
}
