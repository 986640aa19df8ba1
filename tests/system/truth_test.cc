// Ordinary kernels get the row that is true of them. A case is a file in
// tests/cases/truth, with these lines among its comments:
//
//   // expect: PASS NONDETERMINISTIC    the outcomes that its rows may have
//   // flags: --size 64/16              more flags for `run`, if it needs any
//   // where: memory_check = 'FULL'     a condition on each row, if it has one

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

TEST(Truth, EveryCaseGetsItsRow) {
  std::map<std::string, Arguments> files_by_flags;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(
           CLHARVEST_SOURCE_DIR "/tests/cases/truth"))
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
      const std::string where = Directive(file, "where");
      EXPECT_THAT(
          here.Sql(fmt::format(
              "SELECT iif(instr(' {} ', ' ' || outcome || ' ') AND ({}), "
              "'right', "
              "json_array(kernel_name, outcome, memory_check, "
              "transferred_bytes, detail)) FROM results WHERE path = '{}'",
              Directive(file, "expect"), where.empty() ? "1" : where, file)),
          AllOf(Not(IsEmpty()), testing::Each("right")))
          << file;
    }
  }
}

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

}  // namespace
}  // namespace clharvest
