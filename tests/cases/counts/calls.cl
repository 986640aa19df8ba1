int later(int a);
int inner(global int* g) { return g[0] + 1; }
int outer(global int* g) { return inner(g) * inner(g); }
int atomic_own(int a) { return a; }
// expect: nested 3 0 5 0 2 0
kernel void nested(global int* g) { outer(g); }
// expect: forward 0 0 0 0 0 0
kernel void forward(int a) { later(atomic_own(a)); }
// expect: of_kernel 3 0 6 0 2 0
kernel void of_kernel(global int* g) { nested(g); }
// expect: loose_pointers 0 0 1 0 0 0
kernel void loose_pointers(global int* g) { int address = g; }
int later(int a) { return a * a; }
