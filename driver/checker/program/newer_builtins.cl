// The built-ins of OpenCL C 2.0 that Oclgrind lacks, in terms of those that it has.
// The checker puts this before a program that does not build as OpenCL C 1.2.
// The functions have no debug information, so a fault in one is reported at the
// line that calls it.
#define CLH_FUNCTION static __attribute__((overloadable, nodebug))

// C11 atomics. The simulator runs one work-item at a time, so every memory order
// and scope holds by itself.
#define CLH_FETCH(space, type, name)                                           \
  __attribute__((overloadable)) type atom_##name(volatile space type*, type);  \
  CLH_FUNCTION type clh_##name(volatile space atomic_##type* at, type value) { \
    return atom_##name((volatile space type*)at, value);                       \
  }
#define CLH_COMPARE(space, type, bits)                                         \
  CLH_FUNCTION bool clh_compare(volatile space atomic_##type* at,              \
                                type* expected, type desired) {                \
    const bits old = as_##bits(*expected);                                     \
    const bits found =                                                         \
        atom_cmpxchg((volatile space bits*)at, old, as_##bits(desired));       \
    *expected = as_##type(found);                                              \
    return found == old;                                                       \
  }                                                                            \
  CLH_FUNCTION type clh_load(volatile space atomic_##type* at) {               \
    return as_##type(atom_or((volatile space bits*)at, (bits)0));              \
  }                                                                            \
  CLH_FUNCTION void clh_init(volatile space atomic_##type* at, type value) {   \
    *(volatile space type*)at = value;                                         \
  }
#define CLH_INTEGER_ATOMICS(space, type)                                       \
  __attribute__((overloadable)) type atom_cmpxchg(volatile space type*, type,  \
                                                  type);                       \
  CLH_FETCH(space, type, add) CLH_FETCH(space, type, sub)                      \
  CLH_FETCH(space, type, or) CLH_FETCH(space, type, xor)                       \
  CLH_FETCH(space, type, and) CLH_FETCH(space, type, min)                      \
  CLH_FETCH(space, type, max) CLH_FETCH(space, type, xchg)                     \
  CLH_COMPARE(space, type, type)
#define CLH_ATOMICS(space)                                                     \
  CLH_INTEGER_ATOMICS(space, int) CLH_INTEGER_ATOMICS(space, uint)             \
  CLH_INTEGER_ATOMICS(space, long) CLH_INTEGER_ATOMICS(space, ulong)           \
  CLH_COMPARE(space, float, int)                                               \
  CLH_FUNCTION float clh_xchg(volatile space atomic_float* at, float value) {  \
    return as_float(atom_xchg((volatile space int*)at, as_int(value)));        \
  }
#ifdef __opencl_c_generic_address_space
CLH_ATOMICS(generic)
#else
CLH_ATOMICS(global)
CLH_ATOMICS(local)
#endif

#define atomic_init(at, value) clh_init(at, value)
#define atomic_load(at) clh_load(at)
#define atomic_load_explicit(at, ...) clh_load(at)
#define atomic_store(at, value) ((void)clh_xchg(at, value))
#define atomic_store_explicit(at, value, ...) ((void)clh_xchg(at, value))
#define atomic_exchange(at, value) clh_xchg(at, value)
#define atomic_exchange_explicit(at, value, ...) clh_xchg(at, value)
#define atomic_compare_exchange_strong(at, old, value) clh_compare(at, old, value)
#define atomic_compare_exchange_weak(at, old, value) clh_compare(at, old, value)
#define atomic_compare_exchange_strong_explicit(at, old, value, ...) \
  clh_compare(at, old, value)
#define atomic_compare_exchange_weak_explicit(at, old, value, ...) \
  clh_compare(at, old, value)
#define atomic_fetch_add(at, value) clh_add(at, value)
#define atomic_fetch_add_explicit(at, value, ...) clh_add(at, value)
#define atomic_fetch_sub(at, value) clh_sub(at, value)
#define atomic_fetch_sub_explicit(at, value, ...) clh_sub(at, value)
#define atomic_fetch_or(at, value) clh_or(at, value)
#define atomic_fetch_or_explicit(at, value, ...) clh_or(at, value)
#define atomic_fetch_xor(at, value) clh_xor(at, value)
#define atomic_fetch_xor_explicit(at, value, ...) clh_xor(at, value)
#define atomic_fetch_and(at, value) clh_and(at, value)
#define atomic_fetch_and_explicit(at, value, ...) clh_and(at, value)
#define atomic_fetch_min(at, value) clh_min(at, value)
#define atomic_fetch_min_explicit(at, value, ...) clh_min(at, value)
#define atomic_fetch_max(at, value) clh_max(at, value)
#define atomic_fetch_max_explicit(at, value, ...) clh_max(at, value)
#define atomic_flag_test_and_set(at) (clh_xchg(at, 1) != 0)
#define atomic_flag_test_and_set_explicit(at, ...) (clh_xchg(at, 1) != 0)
#define atomic_flag_clear(at) ((void)clh_xchg(at, 0))
#define atomic_flag_clear_explicit(at, ...) ((void)clh_xchg(at, 0))
#define atomic_work_item_fence(flags, ...) mem_fence(flags)

// Work-group functions. Each work-item puts its number in local memory, the first
// makes an inclusive scan of them, and each then takes the one that it wants.
local ulong* clharvest_scratch(void);
#define CLH_ITEMS (get_local_size(0) * get_local_size(1) * get_local_size(2))
#define CLH_ME get_local_linear_id()
#define CLH_SCAN(type, name, combine, none)                                    \
  CLH_FUNCTION type clh_group_##name(type value, size_t count) {               \
    local type* all = (local type*)clharvest_scratch();                        \
    all[CLH_ME] = value;                                                       \
    barrier(CLK_LOCAL_MEM_FENCE);                                              \
    for (size_t i = 1; CLH_ME == 0 && i < CLH_ITEMS; ++i)                      \
      all[i] = combine(all[i - 1], all[i]);                                    \
    barrier(CLK_LOCAL_MEM_FENCE);                                              \
    value = count == 0 ? none : all[count - 1];                                \
    barrier(CLK_LOCAL_MEM_FENCE);                                              \
    return value;                                                              \
  }
#define CLH_SUM(a, b) (a + b)
#define CLH_OWN(a, b) b
#define CLH_GROUP_FUNCTIONS(type, least, most)                                 \
  CLH_SCAN(type, add, CLH_SUM, 0) CLH_SCAN(type, min, min, most)               \
  CLH_SCAN(type, max, max, least) CLH_SCAN(type, own, CLH_OWN, 0)              \
  CLH_FUNCTION type clh_broadcast(type value, size_t x, size_t y, size_t z) {  \
    return clh_group_own(                                                      \
        value, 1 + x + get_local_size(0) * (y + get_local_size(1) * z));       \
  }                                                                            \
  CLH_FUNCTION type clh_broadcast(type value, size_t x, size_t y) {            \
    return clh_broadcast(value, x, y, 0);                                      \
  }                                                                            \
  CLH_FUNCTION type clh_broadcast(type value, size_t x) {                      \
    return clh_broadcast(value, x, 0, 0);                                      \
  }
CLH_GROUP_FUNCTIONS(int, INT_MIN, INT_MAX)
CLH_GROUP_FUNCTIONS(uint, 0, UINT_MAX)
CLH_GROUP_FUNCTIONS(long, LONG_MIN, LONG_MAX)
CLH_GROUP_FUNCTIONS(ulong, 0, ULONG_MAX)
CLH_GROUP_FUNCTIONS(float, -INFINITY, INFINITY)
CLH_GROUP_FUNCTIONS(double, -INFINITY, INFINITY)

#define work_group_broadcast(...) clh_broadcast(__VA_ARGS__)
#define work_group_all(test) clh_group_min((int)((test) != 0), CLH_ITEMS)
#define work_group_any(test) clh_group_max((int)((test) != 0), CLH_ITEMS)
#define work_group_reduce_add(value) clh_group_add(value, CLH_ITEMS)
#define work_group_reduce_min(value) clh_group_min(value, CLH_ITEMS)
#define work_group_reduce_max(value) clh_group_max(value, CLH_ITEMS)
#define work_group_scan_inclusive_add(value) clh_group_add(value, CLH_ME + 1)
#define work_group_scan_inclusive_min(value) clh_group_min(value, CLH_ME + 1)
#define work_group_scan_inclusive_max(value) clh_group_max(value, CLH_ME + 1)
#define work_group_scan_exclusive_add(value) clh_group_add(value, CLH_ME)
#define work_group_scan_exclusive_min(value) clh_group_min(value, CLH_ME)
#define work_group_scan_exclusive_max(value) clh_group_max(value, CLH_ME)

// Intel's block accesses to buffers. The checker has the other sub-group functions
// as built-ins.
#define CLH_PLACE(i) (get_sub_group_local_id() + (i) * get_max_sub_group_size())
#define CLH_BLOCK(type, lanes)                                                 \
  CLH_FUNCTION type clh_read_##type(const global uint* from) {                 \
    type block = 0;                                                            \
    for (int i = 0; i < lanes; ++i)                                            \
      ((private uint*)&block)[i] = from[CLH_PLACE(i)];                         \
    return block;                                                              \
  }                                                                            \
  CLH_FUNCTION void clh_write_##type(global uint* to, type block) {            \
    for (int i = 0; i < lanes; ++i)                                            \
      to[CLH_PLACE(i)] = ((private uint*)&block)[i];                           \
  }
CLH_BLOCK(uint, 1) CLH_BLOCK(uint2, 2) CLH_BLOCK(uint4, 4) CLH_BLOCK(uint8, 8)

#define intel_sub_group_block_read clh_read_uint
#define intel_sub_group_block_read2 clh_read_uint2
#define intel_sub_group_block_read4 clh_read_uint4
#define intel_sub_group_block_read8 clh_read_uint8
#define intel_sub_group_block_write clh_write_uint
#define intel_sub_group_block_write2 clh_write_uint2
#define intel_sub_group_block_write4 clh_write_uint4
#define intel_sub_group_block_write8 clh_write_uint8
