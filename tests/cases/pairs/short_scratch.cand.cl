// expect: FAILED
// says: n = 1031
// Its private row holds 256 numbers.
kernel void A(global const float* in, global float* out, int n) {
  int i = get_global_id(0);
  float row[256], sum = 0;
  for (int k = 0; k < n; k++) row[k] = in[i * n + k];
  for (int k = 0; k < n; k++) sum += row[k];
  out[i] = sum;
}
