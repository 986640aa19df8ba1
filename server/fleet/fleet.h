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

// Sends tasks to the fleet's machines through the broker, and stores their
// answers. An answer is committed and then acknowledged, whether or not a job
// still waits for it. The database says what is unfinished, so a new server
// empties the task queues and publishes the tasks anew. Thread-safe. The Store
// must outlive it.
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

  // Returns the fleet's devices. The catalog's `addresses` are empty.
  StatusOr<DeviceCatalog> Devices();

  int64_t Capacity(const SelectedDevice& device) {
    return roster_.Capacity(device);
  }

  FleetRoster& roster() { return roster_; }

  // Waits until the device's queue is about to run dry, and returns a place in
  // it, which is held until it is destroyed. Queues are kept short so that a
  // small job, which needs no place, is soon served. Returns null if `give_up`
  // returns true first.
  Place Admit(const SelectedDevice& device,
              const std::function<bool()>& give_up);

  // Has some machine do the task, for however long that takes. `sink` is called
  // on this thread every second or sooner, perhaps with no rows. UNAVAILABLE
  // means that the machines have given the task up.
  StatusOr<TaskReport> Run(const SelectedDevice& device, const Task& task,
                           int64_t job_id, const CommittedSink& sink,
                           const std::stop_token& stop);

 private:
  // The answers that have come for a task on which Run() waits.
  struct Inbox {
    std::condition_variable_any filled;
    std::vector<Committed> rows;
    std::optional<StatusOr<TaskReport>> end;
    // Why an answer was refused since the task last ended. Its next end then
    // counts as a failure.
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
  Status ServeData(const std::stop_token& stop);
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
