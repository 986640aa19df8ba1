// expect: PASS
// In place, only one byte changes, and it ends alike for all inputs.
kernel void A(global ulong* keys) { keys[get_global_id(0)] ^= 1ul << 40; }
