// expect: MATCH
// Floats at a byte offset differ in their last bits.
kernel void A(global const char* in, global char* out, int first) {
  int i = get_global_id(0);
  float x = *(global const float*)(in + first + 4 * i);
  ((global float*)out)[i] = x * (1.0f / 7);
}
