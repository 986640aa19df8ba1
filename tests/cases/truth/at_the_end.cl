// expect: OUT_OF_BOUNDS
// The address past the array's end is not stepped back.
typedef struct { float samples[3]; float gain; } Window;
kernel void A(global Window* w) {
  global float* end = &w[get_global_id(0)].samples[3];
  end[-3] = end[0];
}
