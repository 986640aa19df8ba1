// The supervisor's side of a worker. The worker's side is worker_loop.h.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "base/io/scratch_folder.h"
#include "base/io/unique_fd.h"
#include "base/process/child_process.h"
#include "base/process/running_clock.h"
#include "base/process/sandbox.h"
#include "base/status.h"

namespace google::protobuf {
class MessageLite;
}  // namespace google::protobuf

namespace clharvest {

// How a call to a worker ended. The first cause wins: a worker that we kill for
// overrunning has timed out, not crashed.
struct Fate {
  enum Kind { kAnswered, kCrashed, kTimedOut };
  Kind kind = kAnswered;
  // If the worker did not answer, this says what happened and has the end of
  // its stderr.
  std::string detail;
  // Measures the call.
  RunningClock clock;
};

// Returns where the worker program `name` is installed, relative to this
// program.
std::filesystem::path WorkerPath(std::string_view name);

// A confined child that answers one request at a time, in a scratch folder that
// is its working folder and $TMPDIR. It ends when this object or our process
// does. One thread at a time may use it.
class WorkerProcess {
 public:
  // Starts `program` in `sandbox`, which is first widened by `limits.allowed`.
  static StatusOr<std::unique_ptr<WorkerProcess>> Start(
      const std::filesystem::path& program, ScratchFolder scratch,
      const EnvironmentChanges& environment, Sandbox sandbox,
      const Limits& limits);

  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // Sends `request` and waits for `reply`. Fails only if `stop` is requested or
  // the worker is already dead. Any end but an answer kills the worker. Time
  // for which we are suspended does not count.
  StatusOr<Fate> Call(const google::protobuf::MessageLite& request,
                      google::protobuf::MessageLite& reply, Seconds timeout,
                      const std::stop_token& stop);

  bool alive() const { return socket_.is_open(); }

  // Returns the start of what the worker wrote to stdout during the last call.
  std::string Stdout() const;

  // Looks out for `phrase` on stderr, however much else is written there.
  void WatchFor(std::string phrase) { watched_ = std::move(phrase); }
  // Returns the watched phrase and what followed it, if it came during the last
  // call.
  std::string Sighting() const;

 private:
  WorkerProcess(ChildProcess janitor, UniqueFd lifeline, ScratchFolder scratch,
                ChildProcess child, int64_t max_log_bytes);

  StatusOr<Fate> Exchange(const google::protobuf::MessageLite& request,
                          google::protobuf::MessageLite& reply, Seconds timeout,
                          RunningClock& clock, const std::stop_token& stop);
  void DrainOutput();
  // Ends the worker, and returns its wait status.
  int Kill(std::chrono::milliseconds grace);
  Fate Ended(Fate::Kind kind, const std::string& cause);

  // If our process dies, the lifeline closes, and the janitor then kills the
  // worker and deletes its folder. A confined worker could not do that, and a
  // hostile one would not.
  UniqueFd lifeline_;
  ChildProcess janitor_;
  ScratchFolder scratch_;  // Outlives the child that writes to it.
  ChildProcess child_;
  int64_t max_log_bytes_;
  UniqueFd socket_;
  UniqueFd stdout_;
  UniqueFd stderr_;
  std::string stdout_start_;
  std::string stderr_end_;
  std::string watched_;
  std::string sighting_;
};

}  // namespace clharvest
