kernel void A(global const int* bins, global const int* in, global int* out) {
  int i = get_global_id(0);
  atomic_add(out + bins[i], in[i]);
}
