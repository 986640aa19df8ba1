// Ordinary kernels get the row that is true of them. A case is a file in one of
// the folders below, with these lines among its comments:
//
//   // expect: PASS NONDETERMINISTIC    the outcomes that its rows may have
//   // flags: --size 64/16              more flags for `run`, if it needs any
//   // where: memory_check = 'FULL'     a condition on each row, if it has one
//   // needs: half                      PoCL 3.1 lacks it, so only peers run it

#include <map>

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

// Returns the rest of the file's line that starts with "// NAME:".
std::string Directive(const std::filesystem::path& file,
                      const std::string& name) {
  for (const std::string& line : LinesOf(ReadFile(file))) {
    if (line.starts_with("// " + name + ":"))
      return std::string(Trim(std::string_view(line).substr(name.size() + 4)));
  }
  return "";
}

void ExpectRowsOfCases(const std::string& folder) {
  std::map<std::string, Arguments> files_by_flags;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(
           CLHARVEST_SOURCE_DIR "/tests/cases/" + folder))
    if (Directive(file, "needs").empty())
      files_by_flags[Directive(file, "flags")].push_back(file);
  ASSERT_THAT(files_by_flags, Not(IsEmpty()));
  Workspace here;
  for (const auto& [flags, files] : files_by_flags) {
    Arguments command = {"run", "--runs", "1"};
    command.insert(command.end(), files.begin(), files.end());
    for (const std::string_view flag : Split(flags, ' ')) {
      if (!flag.empty()) command.emplace_back(flag);
    }
    here.Run(command);
    for (const std::string& file : files) {
      // "$2" stands for the value of argument 2.
      std::string where = Directive(file, "where");
      for (char digit = '0'; digit <= '9'; ++digit)
        where = ReplaceAll(
            where, std::string{'$', digit},
            fmt::format(
                "(0 + (plan ->> '$.arguments[{}].fills[0].values.numbers[0]'))",
                digit));
      EXPECT_THAT(
          here.Sql(fmt::format(
              "SELECT iif(instr(' {} ', ' ' || outcome || ' ') AND ({}), "
              "'right', "
              "json_array(kernel_name, outcome, memory_check, simulator_match, "
              "transferred_bytes, detail, coverage, plan)) FROM results WHERE "
              "path = '{}'",
              Directive(file, "expect"), where.empty() ? "1" : where, file)),
          AllOf(Not(IsEmpty()), testing::Each("right")))
          << file;
    }
  }
}

TEST(Truth, EveryCaseGetsItsRow) { ExpectRowsOfCases("truth"); }

TEST(Truth, LaunchesAreLikeRealOnes) { ExpectRowsOfCases("realistic"); }

TEST(Truth, KernelsInModernStylesPass) { ExpectRowsOfCases("modern"); }

TEST(Truth, OclgrindNamesEachKernelsOwnGap) {
  Workspace here;
  here.Run({"run", "-", "--device", "oclgrind", "--size", "16", "--runs", "1"},
           R"(
      kernel void reverses(global uint* a) { a[0] = __builtin_bitreverse32(a[1]); }
      kernel void counts(global uint* a) { a[0] = __builtin_popcount(a[1]); })");
  EXPECT_THAT(here.Sql("SELECT outcome, detail LIKE '%bitreverse%', detail "
                       "LIKE '%ctpop%' FROM results ORDER BY id"),
              ElementsAre("CL_ERROR,1,0", "CL_ERROR,0,1"));
}

TEST(Truth, MissingFeatureCostsOnlyTheKernelsThatNeedIt) {
  Workspace here;
  here.Write("k/half.h",
             "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
             "typedef half4 Colour;\nhalf squared(half h) {\n#define TWO 2\n  "
             "return h * h; }\n");
  here.Write("k/mixed.cl", R"(#include "half.h"
      __attribute__((reqd_work_group_size(8, 1, 1)))
      kernel void calls(global float* a) { a[0] = squared(a[1]); }
      kernel void named(global Colour* c) { c[0] = c[1]; }
      kernel void stores(global half* h, global float* a) { vstore_half(a[0], get_global_id(0), h); }
      kernel void plain(global int* a) { a[get_global_id(0)] *= TWO; })");
  here.Write(
      "k/wrong.cl",
      "#include \"half.h\"\nkernel void misspelt(global int* a) { a[0] = b; }");
  here.Run({"run", "k", "--runs", "1"});
  EXPECT_THAT(
      here.Sql("SELECT kernel_name, outcome, memory_check, detail LIKE '%lacks "
               "half arithmetic%' "
               "FROM results ORDER BY static_features_id"),
      ElementsAre("calls,UNSUPPORTED_FEATURE,,1",
                  "named,UNSUPPORTED_FEATURE,,1", "stores,PASS,FULL,",
                  "plain,PASS,FULL,", ",PROGRAM_COMPILATION_FAILURE,,0"));
}

}  // namespace
}  // namespace clharvest
