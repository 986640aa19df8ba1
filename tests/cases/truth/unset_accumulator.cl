// expect: PASS NONDETERMINISTIC INPUT_INSENSITIVE NO_OUTPUT DRIVER_CRASH
// where: has_unset_read AND detail LIKE '%private variable, which nothing has written%line 6%'
// The value is undefined, so the device may do anything.
kernel void A(global const float* x, global float* y) {
  float most;
  for (int k = 0; k < 3; ++k) most = fmax(most, x[get_global_id(0) + k]);
  y[get_global_id(0)] = most;
}
