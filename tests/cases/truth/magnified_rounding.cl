// expect: PASS
// where: simulator_match = 'WITHIN_TOLERANCE'
// The last bits of sin decide the whole result, and then a branch.
kernel void A(global const float* x, global float* noise, global int* coin) {
  size_t i = get_global_id(0);
  float whole, part = fract(sin(x[i] * 91.7f) * 4375854.5f, &whole);
  noise[i] = part;
  coin[i] = part < 0.5f;
}
