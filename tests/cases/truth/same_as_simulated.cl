// expect: PASS
// where: simulator_match = 'IDENTICAL'
kernel void A(global const uint* keys, global uint* counts) {
  atomic_inc(&counts[keys[get_global_id(0)] * 2654435761u >> 28]);
}
