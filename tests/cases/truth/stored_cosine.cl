// expect: PASS
// The subtraction magnifies the error of a result that comes through a pointer.
kernel void A(global float* a) {
  float cosine;
  sincos(a[get_global_id(0)], &cosine);
  a[get_global_id(0)] = 1 - cosine;
}
