kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  float2 p = vload2(i, in);
  float size = length(p);
  out[i] = size > 0 ? p.x / size : 0;
}
