// expect: MATCH
// It loads what the reference loads only on a branch.
kernel void A(global const float* x, global const float* a, global const float* b, global float* out, int n) {
  int i = get_global_id(0);
  if (i < n) out[i] = select(b[i], a[i], x[i] > 0.5f);
}
