// Times a launch whose data stays on the device. A batch of runs is enqueued as
//
//   hold, (restore, sweep, kernel), (restore, sweep, kernel), ...
//
// The hold keeps the device busy until the host has enqueued the rest. Without
// it a GPU runs dry between small kernels, and each time includes its waking.

#include <algorithm>

#include "driver/judging/outcome_rules.h"
#include "driver/worker/suspension.h"
#include "driver/worker/timing/stopwatch.h"
#include "driver/worker/timing/timer.h"

namespace clharvest {
namespace {

using Duration = std::chrono::duration<double>;

// A batch is short, so that the runs stop soon after their time is up, and it
// stays far below the depth at which a runtime's queue blocks.
constexpr Duration kBatchLength(0.01);
constexpr int64_t kMostRunsInABatch = 16;

// The host takes some tens of microseconds to enqueue a run.
constexpr Duration kShortestHold(0.001);
// No hold is long enough for a runtime that runs each command as it comes.
constexpr Duration kLongestHold(0.02);

class ResidentTimer : public Timer {
 public:
  ResidentTimer(Instruments& instruments, Launch& launch,
                const CacheSweep* sweep, const std::set<int>& unread)
      : instruments_(instruments),
        queue_(instruments.device().queue),
        launch_(launch),
        sweep_(sweep) {
    launch.Run();
    std::vector<const Launch::Transfer*> only_written;
    int place = 0;
    for (const Launch::Transfer& transfer : launch.transfers()) {
      const bool is_read = !unread.contains(place++);
      if (transfer.output == transfer.input) continue;
      if (is_read) {
        KeepOriginal(transfer);
      } else {
        only_written.push_back(&transfer);
      }
    }
    ConfirmOnlyWritten(only_written);
  }

  std::vector<std::optional<v1::Sample>> Take(int64_t most) override {
    const int64_t runs = std::min(most, runs_in_a_batch_);
    Batch batch = RunBatch(runs);
    while (!batch.is_fair) batch = RunBatch(runs);
    return SamplesOf(batch);
  }

  std::optional<v1::Sample> TakeOnNewInputs() override {
    originals_.clear();
    launch_.WriteInputs();
    const Batch batch = RunBatch(1);
    launch_.ReadOutputs();
    return batch.is_fair ? SamplesOf(batch).front() : std::nullopt;
  }

 private:
  struct Batch {
    std::vector<Stopwatch> watches;
    // False if the hold ended too soon, and a longer one may do.
    bool is_fair = true;
    bool was_suspended = false;
  };

  static std::vector<std::optional<v1::Sample>> SamplesOf(const Batch& batch) {
    std::vector<std::optional<v1::Sample>> samples;
    for (const Stopwatch& watch : batch.watches) {
      std::optional<v1::Sample>& sample = samples.emplace_back();
      if (const auto time = watch.Total(); time && !batch.was_suspended)
        sample.emplace().set_kernel_time_ns(*time);
    }
    return samples;
  }

  void KeepOriginal(const Launch::Transfer& transfer) {
    originals_
        .emplace_back(&transfer.memory,
                      DeviceMemory(instruments_.device(), transfer.content, 0))
        .second.Write(transfer.input.data());
  }

  // To restore a buffer that is only written would crowd the caches for
  // nothing. But static analysis can be wrong, so such a buffer is restored all
  // the same if a second run changes it again.
  void ConfirmOnlyWritten(const std::vector<const Launch::Transfer*>& buffers) {
    if (buffers.empty()) return;
    Restore();
    Await(launch_.Enqueue());
    for (const Launch::Transfer* transfer : buffers) {
      std::string again(transfer->memory.bytes(), '\0');
      transfer->memory.Read(again.data());
      if (again != transfer->output) KeepOriginal(*transfer);
    }
  }

  void Restore() const {
    for (const auto& [memory, original] : originals_)
      memory->CopyFrom(original);
  }

  Batch RunBatch(int64_t runs) {
    WasSuspended();  // Before the runs, it does no harm.
    const auto start = std::chrono::steady_clock::now();
    // On the host's clock each launch is waited for, so a hold is of no use.
    const bool holds = !instruments_.uses_host_clock();
    const cl::Event hold = holds ? instruments_.Hold(hold_) : cl::Event();
    queue_.flush();
    Batch batch;
    std::vector<cl::Event> executions;
    for (int64_t run = 0; run < runs; ++run) {
      Restore();
      if (sweep_ != nullptr) sweep_->Enqueue();
      Stopwatch& watch = batch.watches.emplace_back(instruments_);
      for (int step = 0; step < launch_.steps(); ++step)
        executions.push_back(watch.Time([&] { return launch_.Enqueue(step); }));
    }
    queue_.flush();
    const bool ran_dry =
        holds &&
        hold.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() <= CL_COMPLETE;
    const Duration enqueueing = std::chrono::steady_clock::now() - start;
    queue_.finish();
    const Duration whole = std::chrono::steady_clock::now() - start;
    std::ranges::for_each(executions, Await);
    batch.was_suspended = WasSuspended();

    if (holds) instruments_.LearnFrom(hold);
    const Duration each = std::max(whole - hold_, kShortestHold) / runs;
    // A launch that outlasts the longest hold gains nothing from one.
    batch.is_fair = !ran_dry || hold_ == kLongestHold || each > kLongestHold;
    hold_ = std::clamp(2 * (ran_dry ? std::max(hold_, enqueueing) : enqueueing),
                       kShortestHold, kLongestHold);
    runs_in_a_batch_ = std::clamp<int64_t>(
        static_cast<int64_t>(kBatchLength / each), 1, kMostRunsInABatch);
    return batch;
  }

  Instruments& instruments_;
  const cl::CommandQueue& queue_;
  Launch& launch_;
  const CacheSweep* sweep_;
  // The buffers to restore, each with a copy of its input.
  std::vector<std::pair<const DeviceMemory*, DeviceMemory>> originals_;
  Duration hold_ = kShortestHold;
  int64_t runs_in_a_batch_ = 1;
};

}  // namespace

// A fill would not do: a CPU's runtime fills on one core, or past the caches.
CacheSweep::CacheSweep(const Instruments& instruments)
    : device_(instruments.device()),
      // A simulator has no caches to evict, and would take minutes.
      bytes_(static_cast<size_t>(
          device_.description.type() == "Emulator"
              ? sizeof(cl_uint4)
              : std::min(kSweepBytes, device_.description.max_buffer_bytes()))),
      memory_(device_.context, CL_MEM_READ_WRITE, bytes_),
      kernel_(instruments.program(), "sweep") {
  kernel_.setArg(0, memory_);
}

void CacheSweep::Enqueue() const {
  device_.queue.enqueueNDRangeKernel(kernel_, cl::NullRange,
                                     bytes_ / sizeof(cl_uint4));
}

std::unique_ptr<Timer> MakeResidentTimer(Instruments& instruments,
                                         Launch& launch,
                                         const CacheSweep* sweep,
                                         const std::set<int>& unread) {
  return std::make_unique<ResidentTimer>(instruments, launch, sweep, unread);
}

}  // namespace clharvest
