// expect: PASS
// flags: --size 16384
// where: plan_warnings LIKE 'most work-items idle: %; tiny footprint: 16384 work-items share 196 bytes; work does not scale: %'
kernel void K(global float* a) {
  if (get_global_id(0) < 49) a[get_global_id(0)] *= 2;
}
