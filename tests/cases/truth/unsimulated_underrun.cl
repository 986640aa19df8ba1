// expect: UNSUPPORTED_ARGUMENTS
// where: detail LIKE 'clharvest could not plan%'
// An offset of 8 would do, but without a simulation the planner cannot find it.
kernel void A(global const uint* in, global uint* out, int offset) {
  int i = get_global_id(0);
  out[i + offset - 8] = __builtin_bitreverse32(in[i]);
}
