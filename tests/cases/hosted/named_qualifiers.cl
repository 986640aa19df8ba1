// expect: -DDEVICE_FN= -DKERNEL=__kernel -DGLOBAL_MEM=__global -DLOCAL_MEM=__local
DEVICE_FN int twice(int x) { return 2 * x; }
KERNEL void A(GLOBAL_MEM int* a, LOCAL_MEM int* held) {
  held[get_local_id(0)] = twice(a[get_global_id(0)]);
  a[get_global_id(0)] = held[get_local_id(0)];
}
