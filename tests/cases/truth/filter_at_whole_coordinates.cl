// expect: PASS
// A linear filter is undefined with integer coordinates.
constant sampler_t s = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void A(read_only image2d_t image, global float4* o) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  o[at.y * get_global_size(0) + at.x] = read_imagef(image, s, at);
}
