// Each expect line: kernel, comp, rational, mem, localmem, coalesced, atomic.
// expect: binary 10 0 0 0 0 0
kernel void binary(int a) { a = a + a - a * a / a % a << a >> a & a | a ^ a; }
// expect: compound 2 0 0 0 0 0
kernel void compound(int a) { a += 1; a *= 2; a |= 1; a <<= 1; a >>= 1; }
// expect: unary 0 0 0 0 0 0
kernel void unary(int a) { a++; a = -a; a = ~a; a = !a && a || a; }
// expect: comparisons 0 6 0 0 0 0
kernel void comparisons(int a) { a < 1; a > 1; a <= 1; a >= 1; a == 1; a != 1; }
// expect: unfolded 3 0 0 0 0 0
#define SIX (2 * 3)
kernel void unfolded(int a) { a = SIX + SIX; }
// expect: math 45 0 0 0 0 0
kernel void math(float a) { a = exp(log(sqrt(native_sqrt(sin(a))))); }
