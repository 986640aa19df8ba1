// expect: PASS
// The only input is an index, which must stay inside the table as it varies.
constant float kWeights[2] = {0.25f, 4.0f};
kernel void A(global float* out, uint level) { out[get_global_id(0)] = kWeights[level]; }
