kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < 256; k++) sum += in[i + k] * in[2 * k];
  out[i] = sum;
}
