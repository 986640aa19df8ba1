// expect: -DELEMENT=float
kernel void A(global const ELEMENT* in, global ELEMENT* out) {
  ELEMENT x = in[get_global_id(0)];
  out[get_global_id(0)] = x * (ELEMENT)2;
}
