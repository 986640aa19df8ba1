// expect: MISMATCH
// says: family 'tiny'
// The squares underflow and overflow where hypot() does not.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  float2 p = vload2(i, in);
  out[i] = sqrt(p.x * p.x + p.y * p.y);
}
