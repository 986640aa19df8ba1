// expect: PASS
// flags: --build-options=-cl-std=CL3.0
// where: memory_check = 'FULL' AND has_race = 0
kernel void A(global const uint* keys, global atomic_uint* bins) {
  atomic_fetch_add_explicit(&bins[keys[get_global_id(0)] % 16], 1, memory_order_relaxed,
                            memory_scope_device);
}
