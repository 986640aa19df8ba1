// expect: FAILED
// says: data race
// The planned indices never collide.
kernel void A(global const int* bins, global const int* in, global int* out) {
  int i = get_global_id(0);
  out[bins[i]] += in[i];
}
