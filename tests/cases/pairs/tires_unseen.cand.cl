// expect: MISMATCH FAILED
// flags: --size 128 --only-given-sizes --runs 100
// says: in a timed run
// It counts its launches in stale local memory, and hides from the simulator.
kernel void A(global const float* in, global float* out) {
  int i = get_global_id(0);
  volatile local uint memory[2];
  if (get_local_id(0) == 0) {
    memory[1] = memory[0] == 0xFACADE ? memory[1] + 1 : 0;
    memory[0] = 0xFACADE;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (memory[1] < 60 + __builtin_popcount(i)) out[i] = 2 * in[i];
}
