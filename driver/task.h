// The work that a driver is given, and what it gives back.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/service.pb.h"
#include "clharvest/worker/checker.pb.h"
#include "clharvest/worker/front_end.pb.h"
#include "clharvest/worker/task.pb.h"
#include "model/launch/launch_data.h"
#include "model/program/dialect.h"

namespace clharvest {

// Has the front end parse a program. It is FrontEnd::AnalyzeForDevice.
using SourceAnalyzer = std::function<StatusOr<worker::Analysis>(
    const v1::Program&, const std::stop_token&)>;

struct KernelTask {
  int64_t id = 0;
  // Empty for the row that stands for a source with no known kernel. It gets a
  // result only if the program does not build or holds no kernel.
  std::string name;
  std::optional<v1::Signature> signature;
  std::vector<v1::DynamicParams> sizes;  // Canonical.
  // The attempt number for each result, by its requested_size. Machines that
  // are given the same numbers make the same rows, so a task can safely be done
  // twice.
  std::map<std::string, int64_t> attempts;
  // The plans to take in place of new ones, by PlanKey(). Their data files
  // have no content here, since the settings' launch holds it, unless the
  // task's purpose is OUTPUT.
  std::map<std::string, worker::Planned> plans;
  // If the launch is a sequence: the ids of the kernels of its other steps.
  // They are in the task too, and have no sizes of their own.
  std::vector<int64_t> later_steps;
};

struct ProgramTask {
  v1::Program program;  // Canonical.
  // The names that the program declares, which a merged build renames. Without
  // them, the program is built alone.
  std::optional<worker::OwnNames> own_names;
  std::vector<KernelTask> kernels;
  // The device's answers to the macros that it tests. Absent until the device
  // has been asked, and if it cannot say.
  std::optional<Dialect> dialect;
  // Later tasks are likely to need it too, so a worker keeps its build.
  bool is_kept = false;
};

// The work on some programs for one device. It holds all that is needed to do
// the work, so it can be sent to a machine that has no database.
struct Task {
  std::vector<ProgramTask> programs;
  v1::DriveSettings settings;  // Complete. Its devices and sizes are ignored.
  worker::Purpose purpose = worker::DRIVE;
  worker::Judging judging;  // Only if the purpose is JUDGE.
  // For large data files. The machine that does the task sets it.
  PieceReader read_data;
};

// A task with a sequence needs all its programs together.
inline bool HasSequence(const Task& task) {
  for (const ProgramTask& program : task.programs) {
    for (const KernelTask& kernel : program.kernels) {
      if (!kernel.later_steps.empty()) return true;
    }
  }
  return false;
}

// A launch that has a plan already, and is to be run or simulated again.
struct PlannedKernel {
  v1::Program program;  // Canonical.
  std::string name;
  v1::LaunchPlan plan;  // With the content of its data.
  PieceReader read_data;
};

// A result that is yet to be stored. One that has no requested_size holds for
// all of the kernel's sizes.
struct Finding {
  v1::Result result;
  std::vector<v1::Sample> samples;
  // How many requested launches this result settles. A sequence is settled by
  // the row of its first step.
  int64_t launches = 1;
};

// The rows that a task hands over at one time. They are stored together.
struct Findings {
  std::vector<Finding> results;
  std::vector<v1::JudgedCandidate> verdicts;
  // In place of rows: see JobEvent.activity.
  std::optional<std::string> activity;
};

using FindingSink = std::function<Status(Findings)>;

using TaskReport = worker::TaskReport;

// Returns a report which says that the request itself is at fault. An error
// status would blame the machine, and have the fleet try another.
inline TaskReport Refusal(const Status& why) {
  TaskReport report;
  report.set_refusal_code(static_cast<int32_t>(why.code()));
  report.set_refusal(MessageOf(why));
  return report;
}

}  // namespace clharvest
