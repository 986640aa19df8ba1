#include "cli/flags/judging_flags.h"

#include "cli/flags/flag_groups.h"

namespace clharvest {

void JudgingFlags(const Flags& flags, Options& options, JudgingOptions& own) {
  v1::CheckRequest& terms = own.terms;
  flags.Path("--reference", "FILE", "The kernel that is right", own.reference);
  flags.Number(
      "--from",
      "In place of that: a stored or captured result, with its launch and data",
      1, [&](int64_t id) { terms.set_reference_result_id(id); });
  LaunchFlags(flags, options);
  flags.Switch("--only-given-sizes",
               "Do not ask for a match at other shapes too",
               [&] { terms.set_only_given_sizes(true); });
  flags.One("--seeds", "N",
            "How many seeds of the planned inputs to try (default: 3)",
            [&](const auto& text) {
              terms.set_seeds(static_cast<int32_t>(
                  WholeNumber("--seeds", text, 1, INT32_MAX)));
            });
  flags.Number(
      "--runs", "Pairs of timed runs (default: 30)", 1,
      [&](int64_t runs) { options.drive.mutable_settings()->set_runs(runs); });
  ToleranceFlags(flags, *terms.mutable_tolerance());
  flags
      .Many("--outputs", "A,B",
            "The reference's arguments to compare (default: every buffer)",
            [&](const auto& name) { terms.add_outputs(name); })
      .Commas();
  DetachFlag(flags, options);
}

StatusOr<v1::Program> ReadReference(const Options& options,
                                    const std::string& path) {
  SourceOptions sources = options.sources;
  sources.paths = {path};
  std::vector<v1::Program> programs;
  std::string cause = "it must hold one program";
  RETURN_IF_ERROR(
      ReadSources(Disk(), sources, options.limits,
                  {[&](v1::Program program, const std::string& /*place*/) {
                     programs.push_back(std::move(program));
                     return OkStatus();
                   },
                   [&](const std::string& /*path*/, const std::string& why) {
                     cause = why;
                   },
                   [] {}}));
  if (programs.size() == 1) return programs.front();
  return FailedPrecondition("--reference {}: {}", path, cause);
}

}  // namespace clharvest
