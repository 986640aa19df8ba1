// One launch of one stored kernel, planned, checked and run, but not stored.
#pragma once

#include <optional>
#include <stop_token>

#include "clharvest/v1/service.pb.h"
#include "server/resources.h"

namespace clharvest {

struct StoredKernel {
  v1::Kernel kernel;
  v1::Program program;  // Canonical.
};

// Fails if it has been removed, or has no source.
StatusOr<StoredKernel> LoadStoredKernel(Store& store, int64_t id);

// A stored result's launch, with the content of its data.
StatusOr<PlannedKernel> LoadPlannedKernel(Store& store,
                                          const v1::Result& result);

// Whether a kernel with this outcome ran validly to its end.
bool HasOutput(v1::Outcome outcome);

struct LaunchRun {
  // Its plan has the content of its data.
  v1::Result result;
  // If the outcome HasOutput().
  LaunchOutput output;
};

// Thread-safe.
class Launcher {
 public:
  // `settings` are complete. Their sizes and launch are ignored.
  Launcher(Resources& resources, Target target, v1::DriveSettings settings,
           std::stop_token stop)
      : resources_(resources),
        target_(std::move(target)),
        settings_(std::move(settings)),
        stop_(std::move(stop)) {}

  const v1::Device& device() const { return target_.device; }

  // As `drive` would, under the settings' input rule.
  StatusOr<LaunchRun> Run(const StoredKernel& kernel,
                          const v1::LaunchSpec& spec,
                          const v1::DynamicParams& size, int64_t seed) const;

  // With the inputs of `plan`: see BorrowLaunch. INVALID_ARGUMENT means that
  // the kernel cannot take them.
  StatusOr<LaunchRun> RunOn(const v1::LaunchPlan& plan,
                            const StoredKernel& kernel,
                            const v1::LaunchSpec& own) const;

  // See RunReplay.
  StatusOr<Replay> RunAgain(
      const std::vector<const PlannedKernel*>& kernels) const;

 private:
  StatusOr<LaunchRun> RunAs(v1::Inputs inputs, const StoredKernel& kernel,
                            const v1::LaunchSpec& spec,
                            const v1::DynamicParams& size, int64_t seed) const;

  Resources& resources_;
  Target target_;
  v1::DriveSettings settings_;
  std::stop_token stop_;
};

}  // namespace clharvest
