#include "driver/tasks/launch_queue.h"

#include <algorithm>

namespace clharvest {
namespace {

// Bounds the work that a kill can lose, and how long others wait for the
// machine.
constexpr std::chrono::seconds kLongestWait(2);
constexpr std::chrono::milliseconds kLongestTurn(500);
// A larger launch is timed while the worker still has its inputs.
constexpr int64_t kLargestWaitingBytes = 1 << 20;

}  // namespace

Status LaunchQueue::AddSettled(StepKernels steps, v1::Result result,
                               const Ending& ending) {
  return Add({std::move(steps), std::move(result), ending});
}

Status LaunchQueue::AddLaunch(StepKernels steps, v1::Result result,
                              const Planning& planning) {
  // What could not be simulated may well hang.
  if (result.memory_check() == v1::Result::NONE) RETURN_IF_ERROR(Flush());
  PendingLaunch entry{std::move(steps), std::move(result)};
  RETURN_IF_ERROR(runner_.Judge(entry, planning));
  return Add(std::move(entry));
}

Status LaunchQueue::Add(PendingLaunch entry) {
  if (entries_.empty()) waiting_since_ = Clock::now();
  const bool large = entry.to_time && TransferredBytes(entry.result.plan()) >
                                          kLargestWaitingBytes;
  // A slow launch's timed runs may be the first to time out.
  const bool slow = entry.to_time && entry.time_left.count() <
                                         0.98 * in_.settings.timeout_seconds();
  NoteEnding(entry);
  entries_.push_back(std::move(entry));
  const bool due = large || slow || in_.machine.IsIdle() ||
                   Clock::now() - waiting_since_ > kLongestWait;
  return due ? Flush() : OkStatus();
}

Status LaunchQueue::Flush() {
  while (!entries_.empty()) {
    while (entries_.front().to_time) RETURN_IF_ERROR(TimeInTurn());
    Findings findings;
    while (!entries_.empty() && !entries_.front().to_time) {
      PendingLaunch& entry = entries_.front();
      if (entry.is_starved) {
        left_pending_.push_back(fmt::format(
            "other programs hold the memory of {} that '{}' needs: {}",
            in_.device.name(), entry.result.kernel_name(),
            entry.ending.detail));
      } else {
        for (Finding& row : runner_.Conclude(std::move(entry)))
          findings.results.push_back(std::move(row));
      }
      entries_.pop_front();
    }
    RETURN_IF_ERROR(sink_(std::move(findings)));
  }
  return OkStatus();
}

Status LaunchQueue::Salvage() {
  std::erase_if(entries_, [](const PendingLaunch& entry) {
    return entry.to_time || entry.failed;
  });
  return Flush();
}

std::optional<int64_t> LaunchQueue::TimedOutAt(int64_t kernel_id) const {
  const auto found = timed_out_at_.find(kernel_id);
  return found == timed_out_at_.end() ? std::nullopt
                                      : std::optional(found->second);
}

size_t LaunchQueue::FirstWaiting(size_t otherwise) const {
  const auto waiting = std::ranges::find_if(entries_, &PendingLaunch::to_time);
  return waiting == entries_.end() ? otherwise : waiting->steps.front().program;
}

Status LaunchQueue::TimeInTurn() {
  ASSIGN_OR_RETURN(const bool built, runner_.EnsureBuilt(entries_.front()));
  if (!built) return OkStatus();
  PendingLaunch* last = nullptr;
  {
    ASSIGN_OR_RETURN(const auto pass, in_.PassToTime());
    const Clock::time_point end = Clock::now() + kLongestTurn;
    for (PendingLaunch& entry : entries_) {
      if (!entry.to_time) continue;
      if (!builds_.HoldsAll(entry.steps)) break;
      last = &entry;
      RETURN_IF_ERROR(runner_.Time(entry, pass));
      if (entry.to_time || Clock::now() > end) break;
    }
  }
  if (last == nullptr)
    return Internal("a worker lost a program that it had built");
  RETURN_IF_ERROR(runner_.Recover(*last, nullptr));
  NoteEnding(*last);
  return OkStatus();
}

void LaunchQueue::NoteEnding(const PendingLaunch& entry) {
  const v1::Result& result = entry.result;
  if (result.broke_device()) breakers_.insert(result.static_features_id());
  if (entry.ending.outcome != v1::DRIVER_TIMEOUT) return;
  int64_t& least =
      timed_out_at_.try_emplace(result.static_features_id(), result.gsize())
          .first->second;
  least = std::min(least, result.gsize());
}

}  // namespace clharvest
