// expect: PASS
kernel void A(global int* out, int turns) {
  int total = 0;
  for (int t = 0; t < turns; ++t) total += t;
  out[get_global_id(0)] = total;
}
