#include "importers/reader.h"

#include "base/io/text_encoding.h"
#include "model/program/build_options.h"
#include "model/program/program.h"

namespace clharvest {

void AddProblem(std::vector<Problem>& problems, int64_t line,
                const Status& what, std::string_view text) {
  constexpr size_t kMostKept = 1000;
  if (problems.size() < kMostKept) {
    problems.push_back({line,
                        absl::IsOutOfRange(what) ? "WRAPPED_TIME"
                        : absl::IsDataLoss(what) ? "CUT_OFF"
                                                 : "MALFORMED",
                        BoundedLog(MessageOf(what), 1000),
                        BoundedLog(text, 200)});
    return;
  }
  if (problems.size() == kMostKept)
    problems.push_back({line, "MALFORMED", "", "", 0});
  Problem& rest = problems[kMostKept];
  rest.message =
      fmt::format("from here on, {} more are unusable", ++rest.count);
}

StatusOr<std::shared_ptr<Source>> MakeSource(v1::Program program,
                                             std::string_view build_options,
                                             const Limits& limits) {
  ASSIGN_OR_RETURN(std::vector<std::string> options,
                   SplitBuildOptions(ToValidUtf8(build_options)));
  std::erase_if(options, [](const std::string& option) {
    return option.starts_with("-I");
  });
  program.set_build_options(JoinBuildOptions(options));
  ASSIGN_OR_RETURN(v1::Program canonical, CanonicalProgram(program, limits));
  return std::make_shared<Source>(Source{std::move(canonical)});
}

std::string BenchmarkOrigin(std::string_view suite, std::string_view benchmark,
                            std::string_view kernel) {
  return fmt::format("benchmarks_{}:{}:{}", suite, benchmark, kernel);
}

}  // namespace clharvest
