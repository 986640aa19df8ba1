#include "driver/tasks/missing_features.h"

#include "driver/sources/optional_features.h"
#include "driver/tasks/task_dialects.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

constexpr std::string_view kLanguageOption = "-cl-std=CL";
constexpr std::string_view kAnyDeviceBuilds =
    "kernel void K(global int* a) { a[0] = 1; }";

StatusOr<bool> BuildsSample(TaskBuilds& builds, size_t program,
                            std::string_view source) {
  worker::ProbeRequest probe;
  probe.set_source(std::string(source));
  ASSIGN_OR_RETURN(const worker::ProbeReply reply,
                   builds.Probe(program, probe));
  return reply.built();
}

// Returns the version of OpenCL C that the options name, if they name one.
std::string LanguageOf(const v1::Program& program) {
  std::string version;
  const auto options = SplitBuildOptions(program.build_options());
  for (const std::string& option : options.value()) {
    if (option.starts_with(kLanguageOption))
      version = option.substr(kLanguageOption.size());
  }
  return version;
}

}  // namespace

StatusOr<std::optional<Reduction>> FindMissingFeatures(
    const TaskContext& context, TaskBuilds& builds, size_t program) {
  const ProgramTask& task = context.programs[program];
  ASSIGN_OR_RETURN(
      const worker::Analysis analysis,
      context.analyze(InDialect(task.program, task.dialect.value_or(Dialect())),
                      context.stop));
  const std::string language = LanguageOf(task.program);
  if (analysis.status() != v1::PARSED ||
      (analysis.needs().empty() && language.empty()))
    return std::nullopt;
  ASSIGN_OR_RETURN(const bool takes_options,
                   BuildsSample(builds, program, kAnyDeviceBuilds));
  if (!takes_options) {
    if (language.empty()) return std::nullopt;
    return Reduction{task.program, {}, "OpenCL C " + language};
  }
  std::set<worker::Feature> missing;
  worker::NeedyDeclaration all;
  for (const worker::NeedyDeclaration& declaration : analysis.needs()) {
    for (int i = 0; i < declaration.features_size(); ++i) {
      const worker::Feature feature = declaration.features(i);
      ASSIGN_OR_RETURN(
          const bool has,
          BuildsSample(builds, program, DescribeFeature(feature).sample));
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
