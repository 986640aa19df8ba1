// expect: PASS NONDETERMINISTIC
// where: simulator_match IS NULL
kernel void A(global ulong* links) { links[get_global_id(0)] += (ulong)links; }
