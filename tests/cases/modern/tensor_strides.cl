// expect: PASS
// where: memory_check = 'FULL' AND has_race = 0 AND simulator_match = 'IDENTICAL' AND coverage = 1 AND active_fraction = 1
// A group takes a row. The second operand is broadcast, and all strides count bytes.
kernel void broadcast_product(
    global const char* left, ulong left_start, global const char* right, ulong right_start,
    global char* result, ulong result_start,
    int length, int rows, int planes, int right_length, int right_rows, int right_planes,
    ulong left_item, ulong left_row, ulong left_plane,
    ulong right_item, ulong right_row, ulong right_plane,
    ulong result_item, ulong result_row, ulong result_plane) {
  int row = get_group_id(0), plane = get_group_id(1);
  if (row >= rows || plane >= planes) return;
  left += left_start + plane * left_plane + row * left_row;
  right += right_start + plane % right_planes * right_plane + row % right_rows * right_row;
  result += result_start + plane * result_plane + row * result_row;
  for (int i = get_local_id(0); i < length; i += get_local_size(0))
    *(global float*)(result + i * result_item) =
        *(global const float*)(left + i * left_item) *
        *(global const float*)(right + i % right_length * right_item);
}
