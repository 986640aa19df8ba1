// expect: PASS
kernel void A(global int* width, int4 box) {
  width[get_global_id(0)] = (box.z - box.x) - (box.w - box.y);
}
