// Multiplies square matrices in tiles. It needs work-groups of TILE x TILE.
#ifndef TILE
#define TILE 8
#endif
#ifndef UNROLL
#define UNROLL 1
#endif

kernel void gemm(global const float* a, global const float* b, global float* c, int n) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1);
  int column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    a_tile[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    b_tile[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; k += UNROLL) {
      for (int step = 0; step < UNROLL; ++step)
        sum += a_tile[y][k + step] * b_tile[k + step][x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < n && column < n) c[row * n + column] = sum;
}
