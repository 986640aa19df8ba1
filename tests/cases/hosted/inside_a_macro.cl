// expect: -DPITCH=16 -DGAIN=16
#define AT(i) ((i) * PITCH)
kernel void A(global float* a) { a[AT(get_global_id(0))] *= GAIN; }
