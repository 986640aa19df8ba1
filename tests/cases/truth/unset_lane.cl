// expect: PASS NONDETERMINISTIC
// where: has_unset_read
kernel void A(global const float* grey, global float4* colour) {
  float4 pixel;
  pixel.x = pixel.y = pixel.z = grey[get_global_id(0)];
  colour[get_global_id(0)] = pixel;
}
