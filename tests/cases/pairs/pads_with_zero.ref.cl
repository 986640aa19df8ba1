kernel void A(global const float* in, global float* out, int n) {
  local float tile[128];
  int i = get_global_id(0), l = get_local_id(0);
  tile[l] = i < n ? in[i] : -INFINITY;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (l != 0) return;
  float top = tile[0];
  for (int k = 1; k < 128; k++) top = fmax(top, tile[k]);
  if (i < n) out[get_group_id(0)] = top;
}
