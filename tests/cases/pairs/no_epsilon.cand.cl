// expect: MISMATCH
// says: family 'zeros'
// It divides by zero on a row of zeros.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  float2 p = vload2(i, in);
  out[i] = p.x / length(p);
}
