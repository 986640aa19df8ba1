kernel void A(global const float* in, global float* out, int width, int height, int pitch) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x < width && y < height) out[y * width + x] = in[y * pitch + x];
}
