// expect: MATCH
// The reference often adds its first two terms exactly.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  float3 v = vload3(i, in);
  out[i] = v.x + (v.y + v.z);
}
