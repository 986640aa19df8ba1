// expect: MATCH
// flags: --size 16384
// The reference's own last bits vary.
kernel void A(global const float* in, global float* sum) {
  if (get_global_id(0) != 0) return;
  float total = sum[0];
  for (size_t k = 0; k < get_global_size(0); k++) total += in[k];
  sum[0] = total;
}
