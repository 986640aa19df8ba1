// A few programs of one job, on some of its devices in turn.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>
#include <stop_token>
#include <vector>

#include "server/jobs/drive_job.h"
#include "server/jobs/job_tally.h"
#include "server/jobs/pending_work.h"

namespace clharvest {

// Kernel ids by the id of their program.
using Batch = std::map<int64_t, std::set<int64_t>>;

// What the batches of one job share.
struct JobState {
  Resources& resources;
  Store& store;
  const JobSetup& setup;
  std::stop_token stop;
  std::vector<DeviceWork> devices;
  int64_t id = 0;  // 0 if there is nothing to run.
  bool include_stored = false;
  // Where its batches wait for a worker. Null in a fleet.
  Turnstile* lane = nullptr;
  std::function<void(v1::JobEvent)> send;
  JobTally tally;

  std::mutex mutex;  // Guards the member below.
  std::map<std::string, Status> device_failures;
};

// An unhealthy device is noted in `job`, and is no failure of the batch.
Status RunBatch(JobState& job, std::span<const DeviceWork> devices,
                Batch batch);

}  // namespace clharvest
