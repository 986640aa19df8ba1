// expect: PASS
// where: memory_check = 'FULL'
typedef struct { int length; constant char* text; } Word;
constant Word kWords[2] = {{3, "one"}, {5, "three"}};
constant int kLater[2] = {100, 200};
kernel void A(global int* a) {
  size_t i = get_global_id(0);
  a[i] += kWords[i % 2].text[i % kWords[i % 2].length] + kLater[i % 2];
}
