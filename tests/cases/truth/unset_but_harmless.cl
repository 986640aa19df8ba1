// expect: PASS
// where: has_unset_read = 0
// The struct's padding is copied unset, and `last` is set wherever it is read.
typedef struct { char tag; int value; } Tagged;
kernel void A(global const int* in, global Tagged* out) {
  int i = get_global_id(0), last;
  if (i % 2) last = in[i];
  Tagged made;
  made.tag = 1;
  made.value = i % 2 ? last : 0;
  out[i] = made;
}
