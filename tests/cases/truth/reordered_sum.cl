// expect: PASS
// flags: --build-options=-cl-fast-relaxed-math
// where: simulator_match IN ('IDENTICAL', 'WITHIN_TOLERANCE')
kernel void A(global const float* x, global float* y) {
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += (k % 2 ? -1e3f : 1e3f) * x[get_global_id(0) + k] / 3;
  y[get_global_id(0)] = native_cos(sum);
}
