// expect: MATCH
#define TILE 4
__attribute__((reqd_work_group_size(TILE, TILE, 1)))
kernel void tiled(global const float* a, local float* left, global const float* b,
                  local float* right, global float* c, int n) {
  int x = get_local_id(0), y = get_local_id(1);
  int row = get_global_id(1), column = get_global_id(0);
  float sum = 0;
  // Backwards, so that its rounding differs.
  for (int start = n - TILE; start >= 0; start -= TILE) {
    left[y * TILE + x] = a[row * n + start + x];
    right[y * TILE + x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k++) sum += left[y * TILE + k] * right[k * TILE + x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}
