// Each pair in tests/cases/pairs is NAME.ref.cl and NAME.cand.cl. Comments in
// the candidate give the verdicts that it may get, and may give flags for the
// check and a part of its detail.

#include <absl/strings/str_split.h>

#include <regex>

#include "base/strings.h"
#include "tests/support/testing.h"
#include "tests/support/workspace.h"

namespace clharvest {
namespace {

std::string Directive(const std::string& source, const std::string& name) {
  std::smatch found;
  std::regex_search(source, found, std::regex("// " + name + ": (.*)"));
  return found.str(1);
}

Arguments WordsOf(const std::string& text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

TEST(Pairs, GetTheirVerdicts) {
  Workspace here;
  here.Serve();
  int pairs = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(
           CLHARVEST_SOURCE_DIR "/tests/cases/pairs")) {
    if (!file.string().ends_with(".cand.cl")) continue;
    SCOPED_TRACE(file);
    const std::string source = ReadFile(file);
    Arguments check = WordsOf(Directive(source, "flags"));
    check.insert(check.begin(),
                 {"check", file, "--device", "pocl", "--reference",
                  ReplaceAll(file.string(), ".cand.cl", ".ref.cl")});
    here.Run(check);
    const std::string last =
        fmt::format(" FROM verdicts WHERE id = {}", ++pairs);
    EXPECT_THAT(
        here.Sql("SELECT verdict" + last),
        ElementsAre(testing::AnyOfArray(WordsOf(Directive(source, "expect")))));
    EXPECT_THAT(Join(here.Sql("SELECT detail" + last), "\n"),
                HasSubstr(Directive(source, "says")));
  }
  EXPECT_GT(pairs, 30);
}

}  // namespace
}  // namespace clharvest
