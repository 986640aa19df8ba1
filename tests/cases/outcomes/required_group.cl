// expect: INVALID_DYNAMIC_PARAMS
kernel __attribute__((reqd_work_group_size(8, 8, 1))) void A(global int* a) {
  a[get_global_id(0)] *= 3;
}
