// expect: PASS
// needs: work-group functions
// flags: --build-options=-cl-std=CL2.0
// where: memory_check = 'FULL' AND simulator_match = 'IDENTICAL'
kernel void offsets(global const int* counts, global int* starts) {
  starts[get_global_id(0)] = work_group_scan_exclusive_add(counts[get_global_id(0)]);
}
