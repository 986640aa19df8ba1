// expect: none
kernel void A(global int* a) { int sum = 1; a[get_global_id(0)] = summ; }
