#include "scale.h"

kernel void scale(global int* a) { a[get_global_id(0)] *= FACTOR; }
