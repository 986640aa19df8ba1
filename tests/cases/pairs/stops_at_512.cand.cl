// expect: MISMATCH
// says: columns = 1031
kernel void A(global const float* x, global float* y, int rows, int columns) {
  int row = get_global_id(0);
  if (row >= rows) return;
  float sum = 0;
  for (int c = 0; c < columns && c < 512; c++) sum += x[row * columns + c];
  y[row] = sum;
}
