// Driving kernels on each real device.

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

class Device : public testing::TestWithParam<std::string> {
 protected:
  Output Run(Arguments arguments) {
    arguments.insert(arguments.begin(), {"run", "--device", GetParam(),
                                         "--inputs", "cldrive", "--runs", "3"});
    return here.Run(arguments);
  }

  Workspace here;
};

INSTANTIATE_TEST_SUITE_P(On, Device, testing::Values("pocl", "oclgrind"),
                         [](const auto& test) { return test.param; });

TEST_P(Device, PassHasOneTimedRowForEachSize) {
  here.Write("a.cl", kDoubleSource);
  Run({"a.cl", "--size", "1/1", "--size", "512/64", "--size", "16x8/4x4"});
  EXPECT_THAT(
      here.Sql("SELECT outcome, gsize, wgsize, run_count, transferred_bytes, "
               "transfer_time_ns > 0, kernel_time_ns > 0, driver, clock, "
               "memory_check FROM dynamic_features"),
      ElementsAre("PASS,1,1,3,8,1,1,CLDRIVE,START_TO_END,FULL",
                  "PASS,512,64,3,4096,1,1,CLDRIVE,START_TO_END,FULL",
                  "PASS,128,16,3,1024,1,1,CLDRIVE,START_TO_END,FULL"));
  EXPECT_THAT(
      here.Sql(
          "SELECT count(*), round(avg(s.kernel_time_ns)) = d.kernel_time_ns,"
          " round(avg(s.transfer_time_ns)) = d.transfer_time_ns, "
          "min(s.kernel_time_ns) = kernel_time_min_ns FROM samples s JOIN "
          "dynamic_features d ON d.id = dynamic_features_id GROUP BY d.id"),
      ElementsAre("3,1,1,1", "3,1,1,1", "3,1,1,1"));
}

TEST_P(Device, InputInsensitiveHasSizesButNoTimes) {
  here.Write("a.cl",
             "kernel void A(global int* a) { a[get_global_id(0)] = 0; }");
  Run({"a.cl", "--size", "64/8,128/16"});
  EXPECT_THAT(here.Sql("SELECT outcome, gsize, wgsize, "
                       "work_item_local_mem_size NOT NULL, "
                       "work_item_private_mem_size NOT NULL, transfer_time_ns, "
                       "kernel_time_ns, run_count FROM dynamic_features"),
              ElementsAre("INPUT_INSENSITIVE,64,8,1,1,,,0",
                          "INPUT_INSENSITIVE,128,16,1,1,,,0"));
}

TEST_P(Device, FailedBuildIsOneRowWhateverTheSizes) {
  here.Write("a.cl", "\ninvalid kernel");
  Run({"a.cl", "--size", "64", "--size", "128"});
  Run({"a.cl", "--size", "256"});
  EXPECT_THAT(
      here.Sql("SELECT outcome, gsize, wgsize, work_item_local_mem_size, "
               "run_count, phase, detail LIKE '%<source>:2:1:%unknown type%' "
               "FROM attempts"),
      ElementsAre("PROGRAM_COMPILATION_FAILURE,,,,0,BUILD,1"));
}

// Each file in cases/outcomes says "// expect: OUTCOME [transferred bytes]".
TEST_P(Device, EveryCaseGetsItsOutcome) {
  const fs::path cases =
      fs::path(CLHARVEST_SOURCE_DIR) / "tests/cases/outcomes";
  Run({cases, "--size", "128/32"});
  const Lines expected = Expectations(cases);
  EXPECT_THAT(
      here.Sql("SELECT path || ' ' || outcome || "
               "ifnull(' ' || transferred_bytes, '') FROM results"),
      AllOf(Not(IsEmpty()), testing::UnorderedElementsAreArray(expected)));
}

TEST_P(Device, EveryScalarAndVectorTypeIsPassedAndFilled) {
  std::string source;
  Lines expected;
  for (const auto& [scalar, bytes] : {std::pair{"char", 1},
                                      {"uchar", 1},
                                      {"short", 2},
                                      {"ushort", 2},
                                      {"int", 4},
                                      {"uint", 4},
                                      {"long", 8},
                                      {"ulong", 8},
                                      {"float", 4},
                                      {"double", 8}}) {
    std::string parameters;
    std::string body;
    for (const std::string lanes : {"", "2", "3", "4", "8", "16"}) {
      parameters +=
          fmt::format(", global {0}{1}* a{1}, {0}{1} k{1}", scalar, lanes);
      body += fmt::format(
          lanes.empty() ? fmt::runtime("if (k != 16) return;")
                        : fmt::runtime("if (any(k{1} != ({0})16)) return;"),
          scalar, lanes);
    }
    source += fmt::format(
        "kernel void of_{}({}) {{ {} int i = get_global_id(0); a[i] = k; "
        "a2[i] = k2; a3[i] = a3[i].zyx; a16[i] = k16; }}\n",
        scalar, parameters.substr(2), body);
    expected.push_back(fmt::format("of_{},PASS,{}", scalar,
                                   2 * 16 * bytes * (1 + 2 + 4 + 4 + 8 + 16)));
  }
  here.Write("types.cl", source);
  Run({"types.cl", "--size", "16/4"});
  EXPECT_EQ(
      here.Sql("SELECT kernel_name, outcome, transferred_bytes FROM results"),
      expected);
}

TEST_P(Device, TimeoutLeavesOtherSizesAndKernelsRunning) {
  here.Write("a.cl", R"(
      kernel void A(volatile global int* a) {
        while (get_global_size(0) == 8) a[0]++;
        a[get_global_id(0)] *= 2;
      }
      kernel void B(global int* a) { a[get_global_id(0)] *= 2; })");
  Run({"a.cl", "--size", "4/1,8/1,16/1", "--timeout", "5"});
  EXPECT_THAT(
      here.Sql("SELECT kernel_name, gsize, outcome, phase, "
               "kernel_time_ns IS NULL FROM results"),
      ElementsAre("A,4,PASS,,0", "A,8,DRIVER_TIMEOUT,CHECK,1", "A,16,PASS,,0",
                  "B,4,PASS,,0", "B,8,PASS,,0", "B,16,PASS,,0"));
}

TEST_P(Device, BuildTimeoutCostsOnlyItsProgram) {
  // The front end passes over what takes the device's preprocessor for ever.
  // Names that are pasted together are no part of the dialect.
  std::string slow =
      "#define PASTE(a, b) a##b\n"
      "#if !PASTE(__SP, IR__) || PASTE(__clang, _major__) < 15\n#define M0 1\n";
  for (int i = 1; i <= 40; ++i) {
    slow += fmt::format("#define M{0} M{1}+M{1}\n", i, i - 1);
  }
  here.Write("a.cl", slow + "#if M40\n#endif\n#endif\n" + kDoubleSource);
  here.Write("b.cl", kDoubleSource);
  Run({"a.cl", "b.cl", "--size", "4,8", "--build-timeout", "5", "--workers",
       "1"});
  EXPECT_THAT(
      here.Sql("SELECT path, gsize, outcome, phase FROM results"),
      ElementsAre("a.cl,4,DRIVER_TIMEOUT,BUILD", "a.cl,8,DRIVER_TIMEOUT,BUILD",
                  "b.cl,4,PASS,", "b.cl,8,PASS,"));
}

TEST_P(Device, SizeThatDoesNotFitCostsOneRow) {
  here.Write("a.cl", kDoubleSource);
  Run({"a.cl", "--size", "100/64,65536/65536,4096/64,64/64", "--set-limit",
       "launch-bytes=8KiB"});
  EXPECT_THAT(
      here.Sql("SELECT outcome, detail FROM results"),
      ElementsAre(
          HasSubstr("INVALID_DYNAMIC_PARAMS,the group size 64 does not divide"),
          HasSubstr("INVALID_DYNAMIC_PARAMS,\"the device takes groups of"),
          "INVALID_DYNAMIC_PARAMS,a launch of 16 KiB is over the limit "
          "launch-bytes (8 KiB)",
          "PASS,"));
}

TEST_P(Device, PrintfIsKeptBoundedAndOffStdout) {
  here.Write("a.cl", R"(kernel void A(global int* a) {
    printf("chatter of a work-item, long enough to fill a pipe: %d\n", 7);
    a[get_global_id(0)] += 1; })");
  const Output output = Run({"a.cl", "--size", "2/1,4096/64"});
  EXPECT_THAT(output.out + output.err, Not(HasSubstr("chatter")));
  EXPECT_THAT(here.Sql("SELECT outcome, length(printf_output) FROM results"),
              ElementsAre("PASS,108", "PASS,65536"));
}

TEST_P(Device, HeadersAndMacrosReachTheDevice) {
  here.Write("my kernels/src/a.cl", R"(
      #include "../empty/../common/op.h"
      #include <lib/scale.h>
      #include "config.h"
      #include "top.h"
      kernel void A(global T* a) { a[get_global_id(0)] OP SCALE; })");
  here.Write("my kernels/common/op.h", "#include \"more.h\"");
  here.Write("my kernels/common/more.h", "#define OP *=");
  here.Write("my kernels/empty/readme", "");
  here.Write("my kernels/src/config.h", "#define OURS 1");
  here.Write("third party/config.h", "#define THEIRS 1");
  here.Write("third party/top.h", "#include \"config.h\"");
  here.Write("third party/lib/scale.h", "#define SCALE (N + OURS + THEIRS)");
  Run({"my kernels/src/a.cl", "-I", "third party", "-D", "T=unsigned short",
       "--build-options", "-D N=2 -cl-mad-enable", "--size", "8"});
  EXPECT_THAT(
      here.Sql("SELECT outcome, transferred_bytes, detail FROM results"),
      ElementsAre("PASS,32,"));
}

TEST_P(Device, UnknownBuildOptionIsNoFaultOfTheKernel) {
  here.Write("a.cl", kDoubleSource);
  Run({"a.cl", "--build-options", "-no-such-option",
       "--allow-build-option=-no-*"});
  EXPECT_THAT(here.Sql("SELECT outcome, detail LIKE '%no-such-option%' "
                       "FROM results"),
              ElementsAre("UNSUPPORTED_FEATURE,1"));
}

TEST_P(Device, KernelMayHaveTheNameOfABuiltIn) {
  here.Write("a.cl",
             "kernel void dot(global int* a) { a[get_global_id(0)]++; }");
  Run({"a.cl", "--size", "8"});
  EXPECT_THAT(here.Sql("SELECT kernel_name, outcome FROM results"),
              ElementsAre("dot,PASS"));
}

TEST(Oclgrind, WhatItCannotSimulateIsAnErrorOfThatKernelAlone) {
  Workspace here;
  here.Write("a.cl", R"(
      kernel void abandoned(global int* a) { a[0] *= 2; __sync_fetch_and_add(a, 1); }
      kernel void refused(global uint* a) { a[0] = __builtin_bitreverse32(a[0]); }
      kernel void good(global int* a) { a[get_global_id(0)] *= 2; })");
  here.Run({"run", "a.cl", "--device", "oclgrind", "--size", "8"});
  EXPECT_THAT(here.Sql("SELECT kernel_name, outcome, phase, detail LIKE "
                       "'%FATAL ERROR%' FROM results"),
              ElementsAre("abandoned,CL_ERROR,CHECK,1",
                          "refused,CL_ERROR,BUILD,1", "good,PASS,,"));
}

TEST(Pocl, CrashCostsOneRow) {
  Workspace here;
  here.Write("a.cl", R"(kernel void A(global int* a) {
    a[get_global_id(0) + (get_global_size(0) == 8 ? 1L << 44 : 0)] += 1; })");
  here.Write("b.cl", kDoubleSource);
  here.SetVariable("CLHARVEST_OCLGRIND", "");  // Or it would never be run.
  here.Run({"run", "a.cl", "b.cl", "--size", "4,8,16", "--workers", "1"});
  EXPECT_THAT(here.Sql("SELECT path, gsize, outcome, phase, "
                       "detail LIKE '%SIGSEGV%' FROM results"),
              ElementsAre("a.cl,4,PASS,,0", "a.cl,8,DRIVER_CRASH,CHECK,1",
                          "a.cl,16,PASS,,0", "b.cl,4,PASS,,0", "b.cl,8,PASS,,0",
                          "b.cl,16,PASS,,0"));
}

TEST(Pocl, OutputThatReadsAClockIsNondeterministic) {
  Workspace here;
  here.Write("a.cl", R"(kernel void A(global ulong* a) {
    a[get_global_id(0)] += __builtin_readcyclecounter(); })");
  here.Run({"run", "a.cl"});
  EXPECT_THAT(here.Sql("SELECT outcome, gsize, run_count FROM results"),
              ElementsAre("NONDETERMINISTIC,1024,0"));
}

TEST(Devices, GetTheSameInputsForTheSameSeed) {
  Workspace here;
  here.Write("a.cl",
             "kernel void A(global uint* a) { a[get_global_id(0)]++; }");
  for (const char* seed : {"1", "2"}) {
    here.Run({"run", "a.cl", "--device", "pocl", "--device", "oclgrind",
              "--size", "64", "--runs", "1", "--seed", seed});
  }
  EXPECT_THAT(here.Sql("SELECT seed, count(DISTINCT opencl_env) FROM results "
                       "GROUP BY output_digest ORDER BY seed"),
              ElementsAre("1,2", "2,2"));
}

TEST(Devices, KernelsThatOnlyADeviceFindsGetRowsOnEveryDevice) {
  Workspace here;
  // Of the three compilers only Oclgrind's, the second device's, takes this.
  here.Write("a.cl", R"(
      #if __clang_major__ > 14
      #error too new
      #endif
      kernel void A(global int* a) { a[get_global_id(0)] *= 2; }
      kernel void B(global int* a) { a[get_global_id(0)] = 0; })");
  const Arguments run = {"run",      "a.cl",     "--device", "pocl",
                         "--device", "oclgrind", "--size",   "8",
                         "--origin", "x:"};
  here.Run(run);
  EXPECT_THAT(here.Run(run).err, HasSubstr("Nothing to run: 4 results"));
  EXPECT_THAT(here.Sql("SELECT id, kernel_name, grewe_compute_operation_count "
                       "FROM static_features"),
              ElementsAre("1,A,", "2,B,"));
  EXPECT_THAT(here.Sql("SELECT static_features_id, substr(opencl_env, 1, 3), "
                       "outcome FROM attempts ORDER BY 1, 2"),
              ElementsAre("1,CPU,PROGRAM_COMPILATION_FAILURE", "1,Emu,PASS",
                          "2,CPU,PROGRAM_COMPILATION_FAILURE",
                          "2,Emu,INPUT_INSENSITIVE"));
}

TEST(RaisedTimeout, HasTheLaunchTriedAgain) {
  for (const char* flag : {"--timeout", "--build-timeout"}) {
    Workspace here;
    here.Run({"run", "-", "--size", "8", flag, "2e-6"}, kDoubleSource);
    for (const char* no_more : {"2e-6", "1e-6"})
      EXPECT_THAT(here.Run({"drive", "--size", "8", flag, no_more}).err,
                  HasSubstr("Nothing to do"));
    here.Run({"drive", "--size", "8"});
    EXPECT_THAT(here.Sql("SELECT outcome, '--' || limit_name = '" +
                         std::string(flag) + "' FROM attempts"),
                ElementsAre("DRIVER_TIMEOUT,1", "PASS,"));
  }
}

TEST(RuntimeVariable, IsStoredAndCountsUnlessItOnlyChooses) {
  Workspace here;
  here.SetVariable("POCL_EXTRA_BUILD_FLAGS", "-cl-opt-disable");
  here.Run({"run", "-", "--size", "8"}, kDoubleSource);
  here.SetVariable("POCL_EXTRA_BUILD_FLAGS", std::nullopt);
  here.SetVariable("CUDA_VISIBLE_DEVICES", "1");
  here.SetVariable("POCL_API_KEY", "hush");
  EXPECT_THAT(here.Run({"drive", "--size", "8"}).err,
              HasSubstr("added 1 result"));
  EXPECT_THAT(
      here.Sql("SELECT runtime_variables ->> 'POCL_EXTRA_BUILD_FLAGS', "
               "runtime_variables ->> 'CUDA_VISIBLE_DEVICES', "
               "runtime_variables ->> 'POCL_API_KEY', runtime_digest NOT NULL "
               "FROM results ORDER BY id"),
      ElementsAre("'-cl-opt-disable,,,1", ",1,,0"));

  here.SetVariable("CUDA_VISIBLE_DEVICES", "0");
  here.SetVariable("POCL_KERNEL_CACHE", "0");
  here.SetVariable("CUDA_FORCE_PTX_JIT", "1");
  EXPECT_THAT(here.Run({"drive", "--size", "8"}).err,
              HasSubstr("Nothing to do"));

  here.Run({"import", "clharvest.db", "--db", "merged.db"});
  EXPECT_THAT(here.Run({"sql", "SELECT count(*) FROM results", "--db",
                        "merged.db", "--format", "csv"})
                  .out,
              HasSubstr("\n2\n"));
}

}  // namespace
}  // namespace clharvest
