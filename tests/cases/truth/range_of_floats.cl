// expect: PASS
// With equal bounds it would write only zeros, whatever x holds.
kernel void A(global const float* x, global float* y, float low, float high) {
  y[get_global_id(0)] = x[get_global_id(0)] * (high - low) * (high > low);
}
