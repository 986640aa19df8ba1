// The one way in which the server has a task done: on this machine, or, if the
// server has a fleet, on a machine of the fleet.
#pragma once

#include <stop_token>

#include "server/jobs/job_setup.h"
#include "server/jobs/task_steps.h"

namespace clharvest {

// Thread-safe. What it refers to must outlive it.
struct Executor {
  Resources& resources;
  Store& store;
  const DeviceCatalog& catalog;
  // The job that the rows are stored for, or 0 for tasks that store nothing.
  int64_t job_id = 0;
  std::stop_token stop;

  // Runs the task on `device`, commits its rows as they come, and gives them to
  // `sink` on this thread. While it waits for the fleet, it calls `sink` every
  // second or sooner, perhaps with no rows. UNAVAILABLE means that the device
  // is unhealthy. A refusal in the report becomes the status.
  StatusOr<TaskReport> Run(
      const SelectedDevice& device, Task task,
      const CommittedSink& sink = [](const Committed&) {}) const;

  // If the task may go to a fleet machine that lacks the checker, this adds the
  // plans that the task needs. The server makes them, or else a machine that
  // has the checker. A plan depends on the request alone, so it is the one that
  // any other machine would make. If no machine can plan, the task stays as it
  // is.
  Status SupplyPlans(const SelectedDevice& device, Task& task) const;

  // Like Run(), but it supplies no plans, and leaves a refusal in the report.
  StatusOr<TaskReport> Complete(const SelectedDevice& device, Task task,
                                const CommittedSink& sink) const;

  // Sends the task once, so its report may say that it was interrupted.
  StatusOr<TaskReport> Dispatch(const SelectedDevice& device, Task task,
                                const CommittedSink& sink) const;
};

}  // namespace clharvest
