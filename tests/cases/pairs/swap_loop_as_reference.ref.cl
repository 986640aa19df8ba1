kernel void A(global const float* in, volatile global float* sum) {
  union { uint bits; float value; } old, next;
  do {
    old.value = *sum;
    next.value = old.value + in[get_global_id(0)];
  } while (atomic_cmpxchg((volatile global uint*)sum, old.bits, next.bits) != old.bits);
}
