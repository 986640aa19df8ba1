// The front end rejects this, so the signature comes from the runtime.
// expect: PASS 3072
#if defined(__SPIR__) && __clang_major__ > 14  // Only the front end.
#error not for the front end
#endif
kernel void A(global const unsigned int* in, global long* out, short2 k) {
  out[get_global_id(0)] = in[get_global_id(0)] + k.y;
}
