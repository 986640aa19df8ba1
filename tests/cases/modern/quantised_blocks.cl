// expect: PASS
// where: memory_check = 'FULL' AND simulator_match NOT NULL AND has_race = 0
typedef struct { ushort scale; char levels[32]; } Block;
kernel void expand(global const Block* blocks, global float* out, long count) {
  int i = get_global_id(0);
  if (i >= count) return;
  global const Block* own = blocks + i / 32;
  out[i] = vload_half(0, (global const half*)&own->scale) * own->levels[i % 32];
}
kernel void expand_rows(global const void* weights, ulong row_bytes, global const int* rows,
                        global void* out, ulong out_row_bytes, int length) {
  int row = get_group_id(0);
  global const Block* from = (global const Block*)((global const char*)weights + rows[row] * row_bytes);
  global float* to = (global float*)((global char*)out + row * out_row_bytes);
  for (int i = get_local_id(0); i < length; i += get_local_size(0))
    to[i] = vload_half(0, (global const half*)&from[i / 32].scale) * from[i / 32].levels[i % 32];
}
