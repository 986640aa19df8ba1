// What is left to do for one kernel on one device. Pure functions.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/limits.h"
#include "clharvest/v1/service.pb.h"
#include "db/results/attempts.h"
#include "driver/devices/device_selection.h"

namespace clharvest {

// The keys that one job's results on one device will have.
class DeviceWork {
 public:
  // `settings` are complete. What the job `resumed` has stored is not repeated.
  DeviceWork(SelectedDevice selected, const v1::DriveSettings& settings,
             const Limits& limits, int64_t resumed = 0);

  // The same work for a kernel that has this launch of its own. What `job` has
  // stored is not repeated.
  DeviceWork With(const v1::LaunchSpec& launch, int64_t job = 0) const;

  const v1::DriveSettings& settings() const { return settings_; }
  const SelectedDevice& selected() const { return selected_; }
  const v1::Device& device() const { return selected_.device; }
  const std::string& scope() const { return scope_; }

  // One for each size.
  const std::vector<std::string>& series() const { return series_; }

  // Where the mere existence of an attempt does not say what is left.
  bool MustReadStoredResults() const;
  std::vector<v1::Outcome> OutcomesToReread() const;
  // What this job allows, by Result.limit_name. An attempt that a lower value
  // ended is made again.
  std::map<std::string, double> CurrentLimits() const;

  struct Remaining {
    std::vector<v1::DynamicParams> sizes;
    // The results that settle the other sizes.
    std::set<int64_t> stored_ids;
    // Sizes that stay pending because a smaller one has timed out.
    int64_t skipped = 0;
  };

  // `attempts` are a kernel's in this scope.
  Remaining FindRemaining(const std::vector<Attempt>& attempts) const;

  // For KernelTask::attempts, so that results replace what `attempts` hold.
  // Jobs that saw the same attempts get the same numbers, and so store one row.
  std::map<std::string, int64_t> NextAttempts(
      const std::vector<Attempt>& attempts) const;

 private:
  bool IsRepeated(const Attempt& standing) const;
  bool ResumedJobHasTried(const std::vector<Attempt>& attempts,
                          const std::string& series) const;

  SelectedDevice selected_;
  v1::DriveSettings settings_;
  Limits limits_;
  std::string scope_;
  int64_t resumed_;
  std::vector<std::string> series_;
};

}  // namespace clharvest
