// expect: -DPOSITION=float4
kernel void A(global POSITION* p) {
  POSITION q = p[get_global_id(0)];
  p[get_global_id(0)].w = q.x + q.y;
}
