// expect: PASS
// flags: --build-options=-cl-std=CL3.0
// where: memory_check = 'FULL'
kernel void A(read_only image2d_t in, global double* out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  out[get_global_linear_id()] = read_imagef(in, at).x;
}
