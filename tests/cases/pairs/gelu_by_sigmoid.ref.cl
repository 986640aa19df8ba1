kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  float x = in[i], u = 0.7978846f * (x + 0.044715f * x * x * x);
  out[i] = 0.5f * x * (1 + tanh(u));
}
