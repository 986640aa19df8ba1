// expect: PASS
// where: memory_check = 'FULL' AND simulator_match = 'IDENTICAL'
constant sampler_t kNearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void shift_layers(read_only image2d_array_t in, write_only image2d_array_t out) {
  int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
  write_imagef(out, at, read_imagef(in, kNearest, at + (int4)(1, 0, 1, 0)));
}
kernel void pick_rows(read_only image1d_array_t in, global float4* out, int width) {
  int x = get_global_id(0), row = get_global_id(1);
  if (x < width) out[row * width + x] = read_imagef(in, kNearest, (int2)(x, row));
}
