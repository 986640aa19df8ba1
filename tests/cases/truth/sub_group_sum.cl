// expect: UNSUPPORTED_FEATURE
// where: detail LIKE '%sub-groups%'
kernel void A(global int* a) { a[get_global_id(0)] = sub_group_reduce_add(a[get_global_id(0)]); }
