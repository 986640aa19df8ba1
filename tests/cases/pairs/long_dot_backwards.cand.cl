// expect: MATCH
// flags: --size 32768 --only-given-sizes
// The launch is too long to simulate whole, and its sums cancel.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 255; k >= 0; k--) sum = fma(in[i + k], in[2 * k], sum);
  out[i] = sum;
}
