#include "server/macro_values.h"

#include <algorithm>
#include <array>

#include "model/launch/launch_size.h"
#include "model/program/build_options.h"
#include "server/jobs/job_settings.h"
#include "server/stored_kernel.h"

namespace clharvest {
namespace {

// The default group and size come first, and then the usual sides of tiles.
constexpr std::array<int64_t, 6> kNumbers = {128, kDefaultGlobalSize, 32, 64, 8,
                                             1};
// Each try plans this many of the program's kernels.
constexpr int kMostTries = 24;
constexpr int kMostKernels = 4;

// Returns how far a plan is from a sound one, or 0.
int FlawsOf(const worker::Planned& planned) {
  // One of these outweighs every warning.
  constexpr int kUndefined = 5;
  constexpr int kInvalid = 20;
  const v1::LaunchCheck& check = planned.plan().check();
  if (!planned.misfit().empty() || !check.invalid_access().empty() ||
      check.too_long())
    return kInvalid;
  int flaws = check.warnings_size();
  for (const std::string* flaw :
       {&check.race(), &check.unset_read(), &check.divergent_barrier(),
        &check.division_by_zero()})
    flaws += flaw->empty() ? 0 : kUndefined;
  const bool writes_nothing =
      check.has_active_fraction() && check.active_fraction() == 0;
  if (check.has_active_fraction() && check.active_fraction() < 0.5) ++flaws;
  return flaws + (writes_nothing ? kUndefined : 0);
}

class NumberSearch {
 public:
  NumberSearch(Resources& resources, const v1::Program& program,
               worker::Analysis guessed, const std::stop_token& stop)
      : resources_(resources),
        program_(program),
        stop_(stop),
        best_(std::move(guessed)) {}

  StatusOr<worker::Analysis> Run() {
    const std::vector<std::string> names(best_.guessed_numbers().begin(),
                                         best_.guessed_numbers().end());
    ASSIGN_OR_RETURN(least_flaws_, Flaws(best_));
    for (const int64_t number : kNumbers) {
      for (const std::string& name : names)
        RETURN_IF_ERROR(Try({name}, number));
      if (names.size() > 1) RETURN_IF_ERROR(Try(names, number));
    }
    return best_;
  }

 private:
  v1::Program With(const std::string& options) const {
    v1::Program program = program_;
    AppendBuildOptions(options, *program.mutable_build_options());
    return program;
  }

  Status Try(const std::vector<std::string>& names, int64_t number) {
    if (least_flaws_ == 0 || ++tries_ > kMostTries) return OkStatus();
    ASSIGN_OR_RETURN(std::vector<std::string> defines,
                     SplitBuildOptions(best_.inferred_options()));
    for (std::string& define : defines) {
      for (const std::string& name : names) {
        if (define.starts_with("-D" + name + "="))
          define = fmt::format("-D{}={}", name, number);
      }
    }
    const std::string options = JoinBuildOptions(defines);
    ASSIGN_OR_RETURN(worker::Analysis analysis,
                     resources_.front_end().Analyze(With(options), stop_));
    if (analysis.status() != v1::PARSED) return OkStatus();
    analysis.set_inferred_options(options);
    ASSIGN_OR_RETURN(const int flaws, Flaws(analysis));
    if (flaws < least_flaws_) {
      least_flaws_ = flaws;
      best_ = std::move(analysis);
    }
    return OkStatus();
  }

  StatusOr<int> Flaws(const worker::Analysis& analysis) {
    Task task{.purpose = worker::PLAN};
    ASSIGN_OR_RETURN(task.settings,
                     CompleteSettings({}, resources_.limits(), 1));
    ProgramTask& part = task.programs.emplace_back();
    part.program = With(analysis.inferred_options());
    for (int i = 0; i < std::min(analysis.kernels_size(), kMostKernels); ++i) {
      KernelTask& kernel =
          part.kernels.emplace_back(TaskOfKernel(analysis.kernels(i)));
      kernel.sizes = {task.settings.dynamic_params(0)};
    }
    ASSIGN_OR_RETURN(const TaskReport report,
                     resources_.driver().Run({}, std::move(task), {}, stop_));
    int flaws = 0;
    for (const worker::MadePlan& made : report.plans())
      flaws += FlawsOf(made.planned());
    return flaws;
  }

  Resources& resources_;
  const v1::Program& program_;
  const std::stop_token& stop_;
  worker::Analysis best_;
  int least_flaws_ = 0;
  int tries_ = 0;
};

}  // namespace

StatusOr<worker::Analysis> WithNumbersThatPass(Resources& resources,
                                               const v1::Program& program,
                                               const worker::Analysis& guessed,
                                               const std::stop_token& stop) {
  if (guessed.guessed_numbers().empty()) return guessed;
  return NumberSearch(resources, program, guessed, stop).Run();
}

}  // namespace clharvest
