// expect: PASS
// needs: half
// where: memory_check = 'FULL' AND simulator_match NOT NULL
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void gated(global const half4* x, global const half4* gate, global half4* y, half bias) {
  int i = get_global_id(0);
  half4 g = gate[i] - bias;
  y[i] = x[i] * g / (1.0h + exp(-g));
}
kernel void mixed_dot(global const char* a, ulong a_row, global const float* x, global float* y, int n) {
  global const half* row = (global const half*)(a + get_global_id(0) * a_row);
  half sum = 0;
  for (int k = 0; k < n; ++k) sum = fma(row[k], (half)x[k], sum);
  y[get_global_id(0)] = sum;
}
