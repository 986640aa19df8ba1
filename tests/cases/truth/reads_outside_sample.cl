// expect: PASS NONDETERMINISTIC
// flags: --size 262144/256
// Simulated work-items read what others, which were not simulated, write.
kernel void A(global float* a) {
  size_t i = get_global_id(0);
  if (i >= 8192) a[i] = a[i - 8192] + 1;
}
