// expect: PASS
// where: memory_check = 'NONE' AND detail LIKE '%were lengthened%'
// Neither Oclgrind nor the analysis knows where this writes.
kernel void A(global const uint* in, global uint* out) {
  uint i = get_global_id(0);
  out[__builtin_bitreverse32(i) >> 20] = in[i];
}
