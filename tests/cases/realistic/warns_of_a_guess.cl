// expect: PASS
// where: plan_warnings = 'guessed loop count: most of the work follows ''rounds'''
kernel void K(global float* a, int rounds) {
  float x = a[get_global_id(0)];
  for (int k = 0; k < rounds; ++k) x = x * 0.5f + sin(x);
  a[get_global_id(0)] = x;
}
