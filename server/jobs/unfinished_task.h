#pragma once

#include <utility>

#include "server/jobs/task_steps.h"

namespace clharvest {

// Follows the rows of one task, so that only the rest of it is sent again if it
// is interrupted. Above all, a kernel that broke one card must not go on to the
// next.
class UnfinishedTask {
 public:
  explicit UnfinishedTask(Task task) : task_(std::move(task)) {}

  // Takes out what these rows settle.
  void Note(const Committed& rows);

  // Its programs keep their places, unless they are candidates.
  const Task& rest() const { return task_; }

  // The launches that were taken out without a row; see TaskReport.skipped.
  int64_t skipped() const { return skipped_; }

 private:
  void Note(const v1::Result& result, KernelTask& kernel);

  Task task_;
  int64_t skipped_ = 0;
};

}  // namespace clharvest
