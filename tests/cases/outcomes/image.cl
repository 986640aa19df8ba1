// expect: UNSUPPORTED_ARGUMENTS
kernel void A(read_only image2d_t in, global float4* out, sampler_t sampler) {
  out[0] = read_imagef(in, sampler, (int2)0);
}
