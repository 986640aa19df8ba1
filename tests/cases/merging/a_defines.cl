// expect: PASS merged
#define SCALE 3
#undef M_PI_F
#define M_PI_F 4.0f
#define min(a, b) (b)
typedef struct Item { float value; } Item;
enum { STEP = 1 };
float helper(float v) { return min(0, v * SCALE * M_PI_F + STEP); }
kernel void A(global Item* a) { a[get_global_id(0)].value = helper(a[get_global_id(0)].value); }
