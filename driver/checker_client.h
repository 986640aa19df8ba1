// The supervisor's side of the checker.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "base/limits.h"
#include "base/process/worker_process.h"
#include "base/status.h"
#include "base/threads/idle_pool.h"
#include "clharvest/worker/checker.pb.h"
#include "driver/data_supply.h"

namespace clharvest {

// Whether this machine has the checker, and may use it.
bool HasChecker();

struct CheckerProcess {
  std::unique_ptr<WorkerProcess> process;
  int uses = 0;
  DataSupply data;
};

// Plans the launches of one program, in a worker that it borrows from `idle`.
// One thread at a time may use it.
class CheckerClient {
 public:
  CheckerClient(v1::Program program, const Limits& limits,
                IdlePool<CheckerProcess>& idle, const PieceReader& read_data)
      : program_(std::move(program)),
        limits_(limits),
        idle_(idle),
        read_data_(read_data) {}
  CheckerClient(const CheckerClient&) = delete;
  CheckerClient& operator=(const CheckerClient&) = delete;
  ~CheckerClient();

  // Starts a worker, if none is idle, so that it loads while the caller does
  // other work.
  void Prepare();

  // If the checker is absent, crashes or hangs, the plan is a first guess that
  // says why it was not checked. An error status is the machine's failure, or
  // cancellation. A stored plan that is `unchecked` is kept unless the checker
  // finds it invalid.
  StatusOr<worker::Planned> Plan(
      const worker::PlanRequest& request,
      const std::optional<worker::Planned>& unchecked,
      const std::stop_token& stop);

  // Checks one step of a sequence as it is; see Planner::CheckStep.
  StatusOr<worker::Planned> CheckStep(const worker::PlanRequest& request,
                                      const v1::LaunchPlan& step,
                                      const std::stop_token& stop);

  // Describes the request's kernel, which `step` launches. The traits are empty
  // if the checker is absent, crashes or hangs.
  StatusOr<worker::KernelTraits> Describe(const worker::PlanRequest& request,
                                          const v1::LaunchPlan& step,
                                          const std::stop_token& stop);

  // See SimulateTrial(). If the checker is absent, crashes or hangs, the trial
  // is skipped.
  StatusOr<worker::TrialReport> Try(const worker::PlanRequest& request,
                                    const worker::TrialRequest& trial,
                                    const std::stop_token& stop);

  // Returns a client for another program.
  CheckerClient For(v1::Program program) const {
    return {std::move(program), limits_, idle_, read_data_};
  }

  // Says whether rounding explains how a device's output differs from what
  // `planned` expects. If the checker is absent, crashes or hangs, the match is
  // unspecified.
  StatusOr<worker::SecondOpinion> Judge(const worker::PlanRequest& request,
                                        const worker::Planned& planned,
                                        const worker::Differences& differences,
                                        const std::stop_token& stop);

  // A crash or a hang is the features' error.
  StatusOr<worker::Features> Count(const std::string& kernel_name,
                                   const v1::LaunchPlan& plan,
                                   const std::stop_token& stop);

 private:
  // Returns why there is no reply, or nothing if there is one.
  StatusOr<std::string> Ask(worker::CheckerRequest message,
                            worker::CheckerReply& reply,
                            const std::stop_token& stop);
  Status EnsureWorker();
  Status SupplyData(const worker::CheckerRequest& message,
                    const std::stop_token& stop);

  v1::Program program_;
  const Limits& limits_;
  IdlePool<CheckerProcess>& idle_;
  const PieceReader& read_data_;
  std::unique_ptr<CheckerProcess> worker_;
  bool has_program_ = false;
  // The last kernel on which the checker hung. Its other sizes would too.
  std::string hung_on_;
};

}  // namespace clharvest
