kernel void A(global const char* in, global char* out, int first) {
  int i = get_global_id(0);
  float x = *(global const float*)(in + first + 4 * i);
  ((global float*)out)[i] = fabs(x);
}
