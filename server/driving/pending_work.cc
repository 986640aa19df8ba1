#include "server/driving/pending_work.h"

#include <algorithm>

#include "db/results/result_key.h"
#include "driver/judging/outcome_rules.h"
#include "model/launch/launch_size.h"
#include "model/launch/launch_spec.h"

namespace clharvest {
namespace {

// Those that time_all times.
constexpr std::array kFailedChecks = {v1::INPUT_INSENSITIVE, v1::NO_OUTPUT,
                                      v1::NONDETERMINISTIC, v1::WRONG_OUTPUT};

}  // namespace

DeviceWork::DeviceWork(SelectedDevice selected,
                       const v1::DriveSettings& settings, const Limits& limits,
                       int64_t resumed)
    : selected_(std::move(selected)),
      settings_(settings),
      limits_(limits),
      resumed_(resumed) {
  v1::Result pattern;
  pattern.set_driver(v1::Result::CLDRIVE);
  pattern.set_opencl_env(device().name());
  pattern.set_inputs(settings.inputs());
  pattern.set_runtime_digest(device().runtime_digest());
  scope_ = ScopeOf(pattern);
  for (const v1::DynamicParams& size : settings.dynamic_params()) {
    RecordRequest(settings, size, pattern);
    series_.push_back(SeriesOf(pattern));
  }
}

DeviceWork DeviceWork::With(const v1::LaunchSpec& launch, int64_t job) const {
  v1::DriveSettings settings = settings_;
  *settings.mutable_launch() = launch;
  if (FixesSize(launch)) {
    settings.clear_dynamic_params();
    *settings.add_dynamic_params() = SizeOfSpec(launch).value();
  }
  return {selected_, settings, limits_, job == 0 ? resumed_ : job};
}

bool DeviceWork::MustReadStoredResults() const {
  return settings_.again() || selected_.on_this_host;
}

std::vector<v1::Outcome> DeviceWork::OutcomesToReread() const {
  std::vector<v1::Outcome> outcomes;
  if (settings_.time_all())
    outcomes.assign(kFailedChecks.begin(), kFailedChecks.end());
  if (settings_.skip_after_timeout()) outcomes.push_back(v1::DRIVER_TIMEOUT);
  for (int i = 0; i < settings_.retry_size(); ++i)
    outcomes.push_back(settings_.retry(i));
  return outcomes;
}

std::map<std::string, double> DeviceWork::CurrentLimits() const {
  return {{kTimeoutLimit, settings_.timeout_seconds()},
          {kBuildTimeoutLimit, settings_.build_timeout_seconds()},
          {kLaunchBytesLimit, static_cast<double>(limits_.launch_bytes)}};
}

DeviceWork::Remaining DeviceWork::FindRemaining(
    const std::vector<Attempt>& attempts) const {
  Remaining remaining;
  int64_t timed_out_at = INT64_MAX;
  for (int i = 0; i < settings_.dynamic_params_size(); ++i) {
    const v1::DynamicParams& size = settings_.dynamic_params(i);
    const std::string& series = series_[static_cast<size_t>(i)];
    const Attempt* standing =
        StandingAttempt(attempts, scope_, series,
                        selected_.on_this_host ? device().hostname() : "");
    if (standing == nullptr ||
        (IsRepeated(*standing) && !ResumedJobHasTried(attempts, series))) {
      remaining.sizes.push_back(size);
      continue;
    }
    remaining.stored_ids.insert(standing->result_id);
    if (settings_.skip_after_timeout() &&
        standing->outcome == v1::DRIVER_TIMEOUT) {
      timed_out_at = std::min(timed_out_at, size.global_size());
    }
  }
  // Only a request to repeat that attempt lets the kernel near a card again.
  const bool is_barred =
      std::ranges::any_of(attempts, [&](const Attempt& attempt) {
        return attempt.broke_device &&
               ((resumed_ != 0 && attempt.job_id == resumed_) ||
                !IsAskedAgain(attempt)) &&
               std::ranges::none_of(attempts, [&](const Attempt& later) {
                 return later.result_id > attempt.result_id && later.judged;
               });
      });
  remaining.skipped = static_cast<int64_t>(
      std::erase_if(remaining.sizes, [&](const auto& size) {
        return is_barred || size.global_size() > timed_out_at;
      }));
  return remaining;
}

bool DeviceWork::ResumedJobHasTried(const std::vector<Attempt>& attempts,
                                    const std::string& series) const {
  return resumed_ != 0 &&
         std::ranges::any_of(attempts, [&](const Attempt& attempt) {
           return attempt.job_id == resumed_ &&
                  (attempt.series == series || attempt.series == scope_);
         });
}

bool DeviceWork::IsAskedAgain(const Attempt& attempt) const {
  const auto& retry = settings_.retry();
  return settings_.again() ||
         std::count(retry.begin(), retry.end(), attempt.outcome) > 0;
}

bool DeviceWork::IsRepeated(const Attempt& standing) const {
  return IsAskedAgain(standing) ||
         (!standing.broke_device &&
          CurrentLimits()[standing.limit_name] > standing.limit_value) ||
         (settings_.time_all() && !standing.timed &&
          std::ranges::count(kFailedChecks, standing.outcome) > 0);
}

std::map<std::string, int64_t> DeviceWork::NextAttempts(
    const std::vector<Attempt>& attempts) const {
  std::map<std::string, int64_t> numbers = {
      {"", NextAttemptNumber(attempts, scope_, scope_)}};
  for (int i = 0; i < settings_.dynamic_params_size(); ++i) {
    numbers[SizeName(settings_.dynamic_params(i))] =
        NextAttemptNumber(attempts, scope_, series_[static_cast<size_t>(i)]);
  }
  return numbers;
}

}  // namespace clharvest
