// Runs a batch: a few programs of one drive job, on some of its devices in
// turn. The batch becomes one or more tasks for each device.
#pragma once

#include <map>
#include <set>
#include <span>

#include "server/driving/pending_work.h"
#include "server/jobs/job.h"

namespace clharvest {

// Kernel ids by the id of their program.
using Batch = std::map<int64_t, std::set<int64_t>>;

// See DriveRequest.include_stored and DriveRequest.include_activity.
struct ExtraEvents {
  bool stored = false;
  bool activity = false;
};

// Runs the batch's launches that lack a result. `wanted` says what else the
// client is sent. An unhealthy device is noted in `job`, and is no failure of
// the batch.
Status RunBatch(Job& job, std::span<const DeviceWork> devices, Batch batch,
                ExtraEvents wanted);

}  // namespace clharvest
