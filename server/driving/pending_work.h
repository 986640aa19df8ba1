// Decides which launches are left to do for one kernel on one device. It reads
// no database. db/results/result_key.h explains scopes, series and attempts.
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

// One job's work on one device: the scope and series that its results will
// have, and the settings that decide which stored attempts count as done.
class DeviceWork {
 public:
  // `settings` must be complete. Attempts that the job `resumed` has stored are
  // not repeated.
  DeviceWork(SelectedDevice selected, const v1::DriveSettings& settings,
             const Limits& limits, int64_t resumed = 0);

  // Returns the same work for a kernel that has this launch of its own.
  // Attempts that `job` has stored are not repeated.
  DeviceWork With(const v1::LaunchSpec& launch, int64_t job = 0) const;

  const v1::DriveSettings& settings() const { return settings_; }
  const SelectedDevice& selected() const { return selected_; }
  const v1::Device& device() const { return selected_.device; }
  const std::string& scope() const { return scope_; }

  // Returns one series for each size.
  const std::vector<std::string>& series() const { return series_; }

  // Returns true if the settings can ask for new work on any kernel that
  // already has a result, as --again and SEL@HOST do.
  bool MustReadStoredResults() const;
  // Returns the outcomes whose results must be read to tell what work is left,
  // as for --retry.
  std::vector<v1::Outcome> OutcomesToReread() const;
  // Returns this job's limits, by Result.limit_name. An attempt that a lower
  // value ended is made again.
  std::map<std::string, double> CurrentLimits() const;

  struct Remaining {
    std::vector<v1::DynamicParams> sizes;
    // The results that settle the other sizes.
    std::set<int64_t> stored_ids;
    // Sizes that stay pending because a smaller one has timed out, or the
    // kernel has broken the device.
    int64_t skipped = 0;
  };

  // `attempts` must be one kernel's attempts in this scope.
  Remaining FindRemaining(const std::vector<Attempt>& attempts) const;

  // Returns the numbers for KernelTask::attempts, with which new results
  // replace those in `attempts`. Jobs that saw the same attempts get the same
  // numbers, and so store one row.
  std::map<std::string, int64_t> NextAttempts(
      const std::vector<Attempt>& attempts) const;

 private:
  bool IsAskedAgain(const Attempt& attempt) const;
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
