// The base class of drive, check and tuning jobs. A job is recorded before it
// starts, and its row names its owner and counts its progress. So any process
// can list, follow or cancel it, and an unfinished one can be resumed. A
// subclass says what work is left, and cuts it into batches; see drive_job.h
// for one.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "db/jobs/resumable_jobs.h"
#include "server/jobs/event_queue.h"
#include "server/jobs/executor.h"
#include "server/jobs/job_tally.h"

namespace clharvest {

// Takes a job's events to its client. Returns false if the client has gone.
using EventSink = std::function<bool(const v1::JobEvent&)>;

// Call Start() or Resume() once, and then Run(). The other public members are
// for the job's batches, and are thread-safe.
class Job {
 public:
  Job(Resources& resources, Store& store, JobSetup setup)
      : resources_(resources), store_(store), setup_(std::move(setup)) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  virtual ~Job() = default;

  // Counts the work. If there is any, and this is no dry run, it records a new
  // job, or takes over an unfinished one that asked for the same.
  StatusOr<v1::JobStarted> Start(bool dry_run);

  // Like Start(), but for the stored job `id`, which `owner` has taken over
  // already.
  Status Resume(int64_t id, std::shared_ptr<JobOwner> owner);

  // Does the work, and records how it ended. `events` is null for a detached
  // job. If a device turns out to be unhealthy, the others finish their work
  // before its failure is returned.
  Status Run(EventQueue* events, const std::stop_token& stop);

  Resources& resources() const { return resources_; }
  Store& store() const { return store_; }
  const JobSetup& setup() const { return setup_; }
  std::stop_token stop() const { return stop_.get_token(); }
  JobTally& tally() { return tally_; }
  // Returns 0 if there is nothing to store, so that no job was recorded.
  int64_t id() const { return id_; }
  bool is_detached() const { return events_ == nullptr; }

  // Queues an event for the client, if there is one. Only rows that are
  // committed may be sent.
  void Send(v1::JobEvent event) const;

  // Waits for a turn to use one of this machine's workers, which lasts until
  // the pass is destroyed. In a fleet it returns at once.
  StatusOr<Turnstile::Pass> WaitForWorker() const;

  Executor executor() const {
    return {resources_, store_, setup_.catalog, id_, stop()};
  }

  // Has the executor run the task, and sends its rows to the client and then to
  // `sink`. Returns nothing if the device is unhealthy, now or earlier.
  StatusOr<std::optional<TaskReport>> Execute(const SelectedDevice& device,
                                              Task task,
                                              const CommittedSink& sink = {});

  bool IsUnhealthy(const v1::Device& device) const;

  using Step = std::function<Status()>;

  // Work that is handed out a batch at a time. The job calls the two functions
  // from one thread at a time.
  struct Batches {
    // In a fleet, the device whose queue the batches go to.
    const SelectedDevice* device = nullptr;
    std::function<bool()> are_over;
    // Returns the next batch, sized for this many workers.
    std::function<StatusOr<Step>(int64_t workers)> next;
  };

  // Runs batches side by side until all are over. After the first failure it
  // starts no more, and returns that. Only Work() may call it.
  Status RunBatches(const std::vector<Batches>& sources);

 protected:
  // Returns the request, with complete settings, in the form that is stored for
  // resuming.
  virtual JobRequest Request() const = 0;

  // Finds the work that is left, and puts its counts in `started`. `resumed` is
  // the unfinished job that is to be carried on, or 0. Returns the number of
  // kernels that have work left.
  virtual StatusOr<int64_t> FindWork(Connection& connection, int64_t resumed,
                                     v1::JobStarted& started) = 0;

  virtual Status Work() = 0;

 private:
  StatusOr<v1::JobStarted> Begin(std::optional<int64_t> owned, bool dry_run);
  Status Serve(const Batches& batches);
  void TakeStep(const Step& step);
  std::string Absences() const;
  void Watch(const std::stop_token& done);

  Resources& resources_;
  Store& store_;
  JobSetup setup_;
  std::shared_ptr<JobOwner> owner_ = std::make_shared<JobOwner>();
  std::stop_source stop_;
  int64_t id_ = 0;
  bool is_small_ = false;
  EventQueue* events_ = nullptr;
  JobTally tally_;
  std::mutex batches_mutex_;  // Held while a function of Batches is called.
  std::atomic<bool> failed_ = false;
  mutable std::mutex mutex_;  // Guards the rest.
  Status failure_;
  // Launches that tasks left pending, and the cause of one.
  int64_t left_pending_ = 0;
  std::string why_pending_;
  // By the device's name and runtime_digest.
  std::map<std::pair<std::string, std::string>, Status> device_failures_;
};

enum class JobMode { kAttached, kDetached, kDryRun };

// Starts the job and runs it. `send` is called on this thread. A detached job
// goes on after this returns.
Status RunJob(const std::shared_ptr<Job>& job, JobMode mode,
              const EventSink& send, std::stop_source& stop);

}  // namespace clharvest
