// expect: mentions 0 0 3 0 0 0
kernel void mentions(global int* g, local int* l, constant int* c) {
  global int* alias = g;
  *alias = *g;
  *l = *c;
}
// expect: local_variables 0 0 4 3 0 0
kernel void local_variables(local int* l) {
  local int tile[4][4];
  local int flag;
  local int* alias = l;
  tile[0][1] = l[0];
  alias[0] = flag;
}
// expect: coalesced 4 0 7 0 8 0
kernel void coalesced(global int* g, int i) {
  global int* alias = g;
  g[i]; g[3]; g[i + 1]; g[0 * i]; g[2 + 3]; g[(i + 2)]; alias[i];
  alias[(int)get_global_id(0)];
}
// expect: scattered 5 0 6 0 0 0
kernel void scattered(global int* g, int i) {
  g[get_global_id(0)]; g[i + 2]; g[i << 1]; g[i + i]; (g + 1)[i];
  g[get_global_id(0) + 1];  // The literal is behind an implicit cast.
}
// expect: atomics 0 0 3 0 0 2
kernel void atomics(global int* g) { atomic_inc(g); atomic_add(g, 1); atom_inc(g); }
