#include "server/jobs/job_settings.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/strings.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

constexpr int64_t kDefaultRuns = 30;
constexpr double kDefaultTolerance = 0.05;
constexpr double kDefaultBudgetSeconds = 1;
constexpr double kDefaultTimeoutSeconds = 60;

Status CompleteLaunch(v1::DriveSettings& settings, const Limits& limits) {
  if (!settings.has_launch()) return OkStatus();
  v1::LaunchSpec& launch = *settings.mutable_launch();
  if (launch.captured() && settings.inputs() == v1::INPUTS_UNSPECIFIED)
    settings.set_inputs(v1::INPUTS_CAPTURED);
  if (settings.inputs() == v1::INPUTS_CAPTURED) launch.set_captured(true);
  ASSIGN_OR_RETURN(launch, CanonicalSpec(std::move(launch), limits));
  if (!FixesSize(launch)) return OkStatus();
  ASSIGN_OR_RETURN(const v1::DynamicParams size, SizeOfSpec(launch));
  for (const v1::DynamicParams& given : settings.dynamic_params()) {
    ASSIGN_OR_RETURN(const v1::DynamicParams canonical, CanonicalSize(given));
    if (SizeName(canonical) != SizeName(size)) {
      return InvalidArgument(
          "the launch fixes the size at {}, so it cannot also be {}",
          SizeName(size), SizeName(canonical));
    }
  }
  *settings.add_dynamic_params() = size;
  return OkStatus();
}

Status CompleteSizes(v1::DriveSettings& settings, const Limits& limits) {
  if (settings.dynamic_params_size() > limits.sizes) {
    return OverLimit(
        limits, &Limits::sizes,
        "a request for " + Count(settings.dynamic_params_size(), "size"));
  }
  if (settings.dynamic_params().empty()) {
    settings.add_dynamic_params()->set_global_size(kDefaultGlobalSize);
  }
  google::protobuf::RepeatedPtrField<v1::DynamicParams> given;
  given.Swap(settings.mutable_dynamic_params());
  std::set<std::string> seen;
  for (const v1::DynamicParams& size : given) {
    if (size.automatic() && size.global_size() != 0)
      return InvalidArgument("an automatic size takes no global_size");
    ASSIGN_OR_RETURN(const v1::DynamicParams canonical, CanonicalSize(size));
    if (seen.insert(SizeName(canonical)).second) {
      *settings.add_dynamic_params() = canonical;
    }
  }
  if (settings.skip_after_timeout()) {
    auto& sizes = *settings.mutable_dynamic_params();
    std::stable_sort(sizes.begin(), sizes.end(),
                     [](const auto& a, const auto& b) {
                       return a.global_size() < b.global_size();
                     });
  }
  return OkStatus();
}

Status CompleteRuns(v1::DriveSettings& settings, const Limits& limits) {
  if (settings.has_auto_runs()) {
    v1::AutoRuns& runs = *settings.mutable_auto_runs();
    if (settings.has_runs())
      return InvalidArgument("give either runs or auto_runs");
    if (!runs.has_tolerance()) runs.set_tolerance(kDefaultTolerance);
    if (!runs.has_budget_seconds())
      runs.set_budget_seconds(kDefaultBudgetSeconds);
    if (!std::isfinite(runs.tolerance()) || runs.tolerance() <= 0 ||
        runs.tolerance() >= 1) {
      return InvalidArgument("the tolerance must be above 0 and below 1");
    }
    if (!std::isfinite(runs.budget_seconds()) || runs.budget_seconds() <= 0) {
      return InvalidArgument(
          "the time budget must be a positive number of seconds");
    }
    return OkStatus();
  }
  if (!settings.has_runs()) settings.set_runs(kDefaultRuns);
  if (settings.runs() < 1) return InvalidArgument("runs must be at least 1");
  if (settings.runs() > limits.runs) {
    return OverLimit(limits, &Limits::runs,
                     "a request for " + Count(settings.runs(), "run"));
  }
  return OkStatus();
}

}  // namespace

StatusOr<v1::DriveSettings> CompleteSettings(v1::DriveSettings settings,
                                             const Limits& limits,
                                             int max_workers) {
  RETURN_IF_ERROR(CompleteLaunch(settings, limits));
  RETURN_IF_ERROR(CompleteSizes(settings, limits));
  RETURN_IF_ERROR(CompleteRuns(settings, limits));
  if (!v1::Inputs_IsValid(settings.inputs())) {
    return InvalidArgument("this server does not know that input rule");
  }
  if (settings.inputs() == v1::INPUTS_UNSPECIFIED) {
    settings.set_inputs(v1::INPUTS_AUTO);
  }
  RETURN_IF_ERROR(CheckHints(settings.hints(), limits));
  if (!settings.hints().empty() && settings.inputs() != v1::INPUTS_AUTO)
    return InvalidArgument(
        "hints are for the planner, so they need the input rule auto");
  if (!v1::Timing_IsValid(settings.timing()))
    return InvalidArgument("this server does not know that way of timing");
  if (settings.timing() == v1::TIMING_UNSPECIFIED)
    settings.set_timing(v1::TIMING_TRANSFERS);
  // The other modes time no transfers.
  if (settings.timing() != v1::TIMING_TRANSFERS) settings.clear_pinned();
  if (!settings.has_timeout_seconds()) {
    settings.set_timeout_seconds(kDefaultTimeoutSeconds);
  }
  if (!settings.has_build_timeout_seconds()) {
    settings.set_build_timeout_seconds(kDefaultTimeoutSeconds);
  }
  for (const double timeout :
       {settings.timeout_seconds(), settings.build_timeout_seconds()}) {
    if (!std::isfinite(timeout) || timeout <= 0) {
      return InvalidArgument("a timeout must be a positive number of seconds");
    }
  }
  if (settings.has_plans_of_build_options()) {
    ASSIGN_OR_RETURN(const auto options,
                     SplitBuildOptions(settings.plans_of_build_options()));
    settings.set_plans_of_build_options(JoinBuildOptions(options));
  }
  if (settings.replan()) settings.set_again(true);
  if (!settings.has_workers()) settings.set_workers(max_workers);
  if (settings.workers() < 1) {
    return InvalidArgument("workers must be at least 1");
  }
  settings.set_workers(std::min(settings.workers(), max_workers));
  for (const int outcome : settings.retry()) {
    if (!v1::Outcome_IsValid(outcome) || outcome == v1::OUTCOME_UNSPECIFIED) {
      return InvalidArgument("retry holds {}, which is no outcome", outcome);
    }
  }
  return settings;
}

}  // namespace clharvest
