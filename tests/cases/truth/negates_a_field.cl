// expect: PASS
typedef struct { int id; double2 velocity; } Particle;
kernel void A(global Particle* p) { p[get_global_id(0)].velocity.y *= -1; }
