// The server's side of a fleet. The machines' side is fleet_member.h.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "server/fleet/broker.h"
#include "server/fleet/fleet_answers.h"
#include "server/fleet/fleet_roster.h"
#include "server/jobs/task_steps.h"

namespace clharvest {

// Answers are committed and then acknowledged, whether or not anybody still
// waits for them. The database says what is unfinished, so a new server empties
// the queues of tasks and publishes them anew. Thread-safe.
class Fleet {
  struct Leave {
    std::string queue;
    void operator()(Fleet* fleet) const;
  };

 public:
  using Place = std::unique_ptr<Fleet, Leave>;

  // Fails only if the options are wrong. A broker that is away is waited for.
  static StatusOr<std::unique_ptr<Fleet>> Start(const BrokerOptions& options,
                                                const Limits& limits,
                                                Store& store);

  // It has no addresses.
  StatusOr<DeviceCatalog> Devices();

  int64_t Capacity(const SelectedDevice& device) {
    return roster_.Capacity(device);
  }

  FleetRoster& roster() { return roster_; }

  // Waits until the device's queue is about to run dry. Queues are kept short
  // so that a small job, which needs no place, is soon served. Null if
  // `give_up` says so first.
  Place Admit(const SelectedDevice& device,
              const std::function<bool()>& give_up);

  // Has some machine do the task, for however long that takes. `sink` is called
  // on this thread every second or sooner, perhaps with no rows. UNAVAILABLE
  // means that the machines have given the task up.
  StatusOr<TaskReport> Run(const SelectedDevice& device, const Task& task,
                           int64_t job_id, const CommittedSink& sink,
                           const std::stop_token& stop);

 private:
  // What has come for a task that is waited for.
  struct Inbox {
    std::condition_variable_any filled;
    std::vector<Committed> rows;
    std::optional<StatusOr<TaskReport>> end;
    // Why an answer was refused since the last end. That end then fails.
    std::string refusal;
  };

  Fleet(const BrokerOptions& options, const Limits& limits, Store& store);

  StatusOr<TaskReport> RunInHalves(const SelectedDevice& device,
                                   const Task& task, int64_t job_id,
                                   const CommittedSink& sink,
                                   const std::stop_token& stop);
  StatusOr<TaskReport> Await(const Queue& queue, const std::string& data,
                             Inbox& inbox, const CommittedSink& sink,
                             const std::stop_token& stop);
  StatusOr<uint64_t> Publish(const Queue& queue, const std::string& data);
  Status Prepare();
  // Calls `session` again after each failure.
  void Persist(const std::stop_token& stop,
               Status (Fleet::*session)(const std::stop_token&));
  Status HearMachines(const std::stop_token& stop);
  Status Collect(const std::stop_token& stop);
  void Deliver(StatusOr<Receipt> receipt);

  Broker broker_;
  std::chrono::seconds lease_;
  std::vector<std::string> allowed_build_options_;
  Store& store_;
  FleetRoster roster_;
  std::mutex prepare_mutex_;
  bool purged_ = false;
  std::mutex mutex_;  // Guards the rest.
  std::condition_variable room_;
  std::map<std::string, int64_t> in_flight_;
  std::map<std::string, Inbox> inboxes_;
  std::string problem_;
  std::vector<std::jthread> threads_;
};

}  // namespace clharvest
