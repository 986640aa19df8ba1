// expect: PASS
// where: has_unset_read = 0
// Only the first two entries are set, so the planner must keep the indices below 2.
kernel void A(global const int* which, global int* out) {
  int i = get_global_id(0), entries[2048];
  entries[0] = i;
  entries[1] = -i;
  out[i] = entries[which[i]];
}
