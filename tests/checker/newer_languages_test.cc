// OpenCL C 2.0 in the simulator. No runtime that the tests have builds all of
// it.

#include <cstring>

#include "driver/checker/oclgrind_simulator.h"
#include "driver/checker/program/compilation.h"
#include "tests/support/testing.h"
#include "tests/support/text_proto.h"

namespace clharvest {
namespace {

// Simulates `kernel void K(global int* a)` as one group of four, on a = 5, 3,
// 8, 1. Returns what it wrote, or else why it could not.
std::string Written(const std::string& before, const std::string& body) {
  const std::string source =
      before + "\nkernel void K(global int* a) { int i = get_global_id(0); " +
      body + " }\n";
  const auto plan = FromText<v1::LaunchPlan>(R"(
      global_shape: 4 local_shape: 4
      arguments {
        argument { kind: GLOBAL scalar_type: SCALAR_TYPE_INT lanes: 1 name: "a" }
        elements: 4 fills { values { numbers: ["5", "3", "8", "1"] } }
      })");
  worker::PlanRequest request;
  request.set_kernel_name("K");
  *request.mutable_signature()->add_arguments() = plan.arguments(0).argument();
  request.mutable_launch()->add_arguments();
  const BuildInput input{source};
  const SourceLines lines(source, input);
  const StatusOr<std::string> bitcode = CompileToBitcode(input);
  const DataFiles no_files;
  OclgrindSimulator simulator(no_files);
  const Status loaded = bitcode.ok()
                            ? simulator.Load(*bitcode, lines, request, {})
                            : bitcode.status();
  if (!loaded.ok()) return MessageOf(loaded);
  const Trace trace = simulator.Run(
      {.plan = plan, .budget = 1'000'000, .unit_budget = 1'000'000});
  std::string text =
      trace.fault ? trace.fault->description : trace.unsupported + trace.race;
  for (const worker::WrittenBytes& run : trace.output) {
    std::vector<int> numbers(run.content().size() / sizeof(int));
    std::memcpy(numbers.data(), run.content().data(), run.content().size());
    for (const int number : numbers) text += " " + std::to_string(number);
  }
  return text;
}

TEST(NewerLanguages, WorkGroupFunctionsCombineTheWholeGroup) {
  EXPECT_EQ(Written("",
                    "a[i] = 100 * work_group_reduce_max(a[i]) + "
                    "work_group_scan_exclusive_add(a[i]);"),
            " 800 805 808 816");
  EXPECT_EQ(
      Written(
          "",
          "a[i] = work_group_broadcast(a[i], 2) + work_group_all(a[i] > 2);"),
      " 8 8 8 8");
}

TEST(NewerLanguages, HalvesRoundAfterEachOperation) {
  const std::string halves = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable";
  // Above 2,048 a half holds only even numbers, and a tie goes to a multiple of
  // 4.
  EXPECT_EQ(Written(halves, "half h = a[i]; a[i] = h + 2048.0h;"),
            " 2052 2052 2056 2048");
  EXPECT_EQ(Written(halves,
                    "half2 h = convert_half2((int2)(a[i], 2));"
                    "h = fma(h, h, -h); a[i] = h.x > 6.0h ? dot(h, h) : -1;"),
            " 404 -1 3140 -1");
}

constexpr const char* kInPairs =
    "__attribute__((intel_reqd_sub_group_size(2)))";

TEST(NewerLanguages, SubGroupFunctionsCombineOnlyTheirSubGroup) {
  EXPECT_EQ(Written(kInPairs,
                    "a[i] = 100 * sub_group_reduce_add(a[i]) + "
                    "sub_group_scan_inclusive_min(-a[i]);"),
            " 795 795 892 892");
  EXPECT_EQ(Written(kInPairs,
                    "a[i] = 10 * sub_group_shuffle_xor(a[i], 1) + "
                    "sub_group_all(a[i] > 2);"),
            " 31 51 10 80");
  EXPECT_EQ(
      Written(kInPairs, "a[i] = intel_sub_group_shuffle_down(a[i], -a[i], 1);"),
      " 3 -5 1 -8");
}

TEST(NewerLanguages, OneSubGroupMayCallAFunctionAlone) {
  EXPECT_EQ(Written(kInPairs,
                    "if (get_sub_group_id() == 1) "
                    "a[i] = sub_group_broadcast(a[i], 0);"),
            " 8 8");
}

TEST(NewerLanguages, SubGroupBarrierOrdersOnlyItsSubGroup) {
  const std::string exchange =
      "local int s[4]; s[i] = a[i]; sub_group_barrier(CLK_LOCAL_MEM_FENCE);";
  EXPECT_EQ(Written(kInPairs, exchange + "a[i] = s[i ^ 1];"), " 3 5 1 8");
  EXPECT_THAT(Written(kInPairs, exchange + "a[i] = s[i ^ 2];"),
              HasSubstr("of a local variable, which work-item"));
  EXPECT_THAT(Written(kInPairs, exchange + "s[i] += s[i ^ 1]; a[i] = s[i];"),
              HasSubstr("of a local variable, which work-item"));
  const std::string all_read_one =
      "local int s[1]; if (i == 0) s[0] = 7; barrier(CLK_LOCAL_MEM_FENCE);"
      "if (i < LAST) a[i] = s[0]; sub_group_barrier(CLK_LOCAL_MEM_FENCE);"
      "if (i == 0) s[0] = 9;";
  EXPECT_EQ(Written(std::string("#define LAST 2\n") + kInPairs, all_read_one),
            " 7 7");
  EXPECT_THAT(Written(std::string("#define LAST 4\n") + kInPairs, all_read_one),
              HasSubstr("of a local variable, which work-item"));
}

TEST(NewerLanguages, BlockAccessesInterleaveTheSubGroup) {
  EXPECT_EQ(Written(kInPairs,
                    "if (i < 2) a[i] = "
                    "intel_sub_group_block_read2((global uint*)a).y;"),
            " 8 1");
}

TEST(NewerLanguages, C11AtomicsDoNotRace) {
  EXPECT_EQ(Written("",
                    "global atomic_int* n = (global atomic_int*)a; int old = 3;"
                    "atomic_fetch_add_explicit(n, i, memory_order_relaxed);"
                    "atomic_compare_exchange_strong(n + 1, &old, 70 + i);"),
            " 11 70");
}

TEST(NewerLanguages, GenericPointersFindTheirSpaces) {
  const std::string helpers =
      "void add(int* to, const int* from, int n) { while (n--) *to += *from++; "
      "}\n"
      "int2 pair(const int* p) { return p ? vload2(0, p) : 0; }";
  EXPECT_EQ(
      Written(helpers,
              "local int s[4]; s[i] = a[i]; barrier(CLK_LOCAL_MEM_FENCE);"
              "int sum = pair(s).y; add(&sum, s, i); add(a + i, &sum, 1);"),
      " 8 11 19 20");
  EXPECT_THAT(Written(helpers, "add(a + i, a + 4, 1);"),
              HasSubstr("reads 4 bytes at offset 16 of argument"));
  EXPECT_THAT(
      Written("", "int own = 0; int* p = i ? &own : (int*)a; a[i] = *p;"),
      HasSubstr("may point to several address spaces"));
}

}  // namespace
}  // namespace clharvest
