// expect: -DT=int -DMASK=16
kernel void A(global T* a) { a[get_global_id(0)] ^= MASK; }
