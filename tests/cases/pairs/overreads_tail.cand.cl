// expect: FAILED
// says: at the shape
// Idle work-items load before they leave.
kernel void A(global const float* in, global float* out, int n) {
  int i = get_global_id(0);
  local float tile[128];
  tile[i % 128] = in[i];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < n) out[i] = tile[i % 128] + 1;
}
