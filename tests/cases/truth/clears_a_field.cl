// expect: INPUT_INSENSITIVE
// The fields that it leaves alone differ between the inputs, and are no output.
typedef struct { int id; int hits; } Counter;
kernel void A(global Counter* c) { c[get_global_id(0)].hits = 0; }
