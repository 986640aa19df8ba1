#include "driver/tasks/missing_features.h"

#include "base/strings.h"
#include "driver/sources/build_input.h"
#include "driver/sources/optional_features.h"
#include "driver/tasks/plans/task_dialects.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

constexpr std::string_view kLanguageOption = "-cl-std=CL";
constexpr std::string_view kAnyDeviceBuilds =
    "kernel void K(global int* a) { a[0] = 1; }";

StatusOr<bool> BuildsSample(TaskBuilds& builds, std::string_view source,
                            const std::vector<std::string>& options) {
  worker::ProbeRequest probe;
  probe.set_source(std::string(source));
  probe.set_build_options(JoinBuildOptions(options));
  ASSIGN_OR_RETURN(const worker::ProbeReply reply, builds.Probe(probe));
  return reply.built();
}

// Names the options with which the runtime builds nothing at all. Returns an
// empty string if it takes them.
StatusOr<std::string> RejectedOptions(TaskBuilds& builds,
                                      const std::vector<std::string>& options) {
  std::vector<std::string> rejected;
  for (const std::string& option : options) {
    ASSIGN_OR_RETURN(const bool takes_it,
                     BuildsSample(builds, kAnyDeviceBuilds, {option}));
    if (takes_it) continue;
    rejected.push_back(option.starts_with(kLanguageOption)
                           ? "OpenCL C " + option.substr(kLanguageOption.size())
                           : "the build option " + option);
  }
  return Join(rejected, ", ");
}

}  // namespace

StatusOr<std::optional<Reduction>> FindMissingFeatures(
    const TaskContext& context, TaskBuilds& builds, size_t program) {
  const ProgramTask& task = context.programs[program];
  const std::vector<std::string> options = CompilerOptionsOf(task.program);
  ASSIGN_OR_RETURN(const std::string rejected,
                   RejectedOptions(builds, options));
  if (!rejected.empty()) return Reduction{task.program, {}, rejected};
  const StatusOr<worker::Analysis> parsed = context.analyze(
      InDialect(task.program, task.dialect.value_or(Dialect())), context.stop);
  // Without the front end, all that is known is that the device's build failed.
  if (absl::IsUnimplemented(parsed.status())) return std::nullopt;
  ASSIGN_OR_RETURN(const worker::Analysis analysis, parsed);
  if (analysis.status() != v1::PARSED) return std::nullopt;
  std::set<worker::Feature> missing;
  worker::NeedyDeclaration all;
  for (const worker::NeedyDeclaration& declaration : analysis.needs()) {
    for (int i = 0; i < declaration.features_size(); ++i) {
      const worker::Feature feature = declaration.features(i);
      ASSIGN_OR_RETURN(
          const bool has,
          BuildsSample(builds, DescribeFeature(feature).sample, options));
      if (!has && missing.insert(feature).second) all.add_features(feature);
    }
  }
  if (missing.empty()) return std::nullopt;
  Reduction reduction{WithoutNeedyDeclarations(task.program, analysis, missing),
                      {},
                      MissingOf(all, missing)};
  for (const worker::NeedyDeclaration& declaration : analysis.needs()) {
    const std::string names = MissingOf(declaration, missing);
    if (!names.empty() && !declaration.kernel_name().empty())
      reduction.by_kernel[declaration.kernel_name()] = names;
  }
  return reduction;
}

}  // namespace clharvest
