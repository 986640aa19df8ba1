// expect: -Dreal=float -Dcl_uint=uint
kernel void A(global real* a, cl_uint n) {
  if (get_global_id(0) < n) a[get_global_id(0)] *= 3;
}
