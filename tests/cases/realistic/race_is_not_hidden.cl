// expect: PASS NONDETERMINISTIC
// where: has_race AND $2 > 0
kernel void K(global const float* in, global float* out, int stride) {
  out[get_global_id(0) / 2] = in[get_global_id(0) * stride];
}
