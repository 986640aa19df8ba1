// expect: PASS
// where: memory_check = 'FULL' AND simulator_match = 'IDENTICAL'
kernel void pairs_of_a_buffer(read_only image1d_buffer_t in, write_only image1d_buffer_t out) {
  int i = get_global_id(0);
  write_imagef(out, i, read_imagef(in, 2 * i) + read_imagef(in, 2 * i + 1));
}
kernel void through_a_curve(read_only image1d_t curve, global const uchar* in, global uint4* out) {
  int i = get_global_id(0);
  out[i] = read_imageui(curve, in[i]);
}
