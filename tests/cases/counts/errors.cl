// Clang drops what it cannot parse, so counts near an error are unknown.
int broken(int a) { return a * missing; }
// expect: sound 1 0 0 0 0 0
kernel void sound(int a) { a = a + 1; }
// expect: calls_broken NULL
kernel void calls_broken(int a) { a = broken(a) + 1; }
// expect: itself_broken NULL
kernel void itself_broken(int a) { a = a + unknown; }
