// expect: PASS
// where: simulator_match = 'IDENTICAL'
kernel void A(global const int* a, global int4* out) {
  float x = -0.25f * (a[get_global_id(0)] & 63);
  out[get_global_id(0)] = (int4)(convert_int_rtn(x), convert_long_rtp(x),
                                 convert_int2_rtn((float2)(x, -x)));
}
