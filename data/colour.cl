// Two kernels in one file, with a neighbouring header.
#include "colour.h"

kernel void to_grey(global const uchar4* pixels, global float* grey) {
  int i = get_global_id(0);
  grey[i] = luminance(convert_float4(pixels[i]));
}

// Its output does not depend on its input, so it is not timed.
kernel void clear(global uchar4* pixels) { pixels[get_global_id(0)] = 0; }
