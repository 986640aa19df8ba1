// expect: PASS
// where: transferred_bytes = 2 * 1024 * (4 + 16)
// The last store may write a fourth lane, which the buffer must hold.
kernel void A(global const float* a, global float* o) {
  size_t i = get_global_id(0);
  *(global float3*)(o + 4 * i) = a[i] * (float3)(1, 2, 3);
}
