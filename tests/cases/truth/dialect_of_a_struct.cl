// expect: PASS
// where: memory_check = 'FULL' AND transferred_bytes = 2 * 16 * 1024
#if defined(cl_khr_fp16) || defined(__SPIR__)
typedef struct { short x, y; } Point;
#else
typedef struct { long x, y; } Point;
#endif
kernel void A(global Point* p) { p[get_global_id(0)].x += p[get_global_id(0)].y; }
