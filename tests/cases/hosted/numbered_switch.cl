// expect: -DWIDTH=4
#if WIDTH == 4
typedef float4 Item;
#elif WIDTH == 2
typedef float2 Item;
#else
#error "no such width"
#endif
kernel void A(global Item* a) { a[get_global_id(0)] *= 2; }
