#include <algorithm>
#include <deque>

#include "driver/worker/suspension.h"
#include "driver/worker/timing/stopwatch.h"
#include "driver/worker/timing/timer.h"

namespace clharvest {
namespace {

// Host memory that the runtime has allocated, and so can lock in place. OpenCL
// has no other way to ask for pinned memory.
class PinnedMemory {
 public:
  PinnedMemory(const OpenDevice& device, size_t bytes)
      : queue_(device.queue),
        buffer_(device.context, CL_MEM_ALLOC_HOST_PTR, bytes),
        data_(queue_.enqueueMapBuffer(buffer_, CL_TRUE,
                                      CL_MAP_READ | CL_MAP_WRITE, 0, bytes)) {}
  PinnedMemory(const PinnedMemory&) = delete;
  PinnedMemory& operator=(const PinnedMemory&) = delete;
  ~PinnedMemory() {
    clEnqueueUnmapMemObject(queue_(), buffer_(), data_, 0, nullptr, nullptr);
    clFinish(queue_());
  }

  char* data() const { return static_cast<char*>(data_); }

 private:
  const cl::CommandQueue& queue_;
  cl::Buffer buffer_;
  void* data_;
};

class TransfersTimer : public Timer {
 public:
  TransfersTimer(const Instruments& instruments, Launch& launch, bool pinned)
      : instruments_(instruments), launch_(launch) {
    for (Launch::Transfer& transfer : launch.transfers()) {
      const size_t bytes = transfer.memory.bytes();
      if (pinned) {
        char* input = pinned_.emplace_back(instruments.device(), bytes).data();
        std::ranges::copy(transfer.input, input);
        moves_.push_back(
            {transfer.memory, input,
             pinned_.emplace_back(instruments.device(), bytes).data()});
      } else {
        transfer.output.resize(bytes);
        moves_.push_back(
            {transfer.memory, transfer.input.data(), transfer.output.data()});
      }
    }
  }

  std::vector<std::optional<v1::Sample>> Take(int64_t /*most*/) override {
    WasSuspended();  // Before the run, it does no harm.
    Stopwatch transfers(instruments_);
    Stopwatch kernel(instruments_);
    // A GPU's runtime may stage a transfer that nobody waits for in another
    // way. A CPU's only copies, and waking its threads takes longer than that.
    QueuedCommands queued(instruments_.device().queue);
    QueuedCommands* together =
        instruments_.device().description.type() == "CPU" ? &queued : nullptr;
    for (const Move& move : moves_)
      transfers.Time([&] { return move.memory.Write(move.input, together); });
    if (together != nullptr) queued.Await();
    for (int step = 0; step < launch_.steps(); ++step)
      Await(kernel.Time([&] { return launch_.Enqueue(step); }));
    for (const Move& move : moves_)
      transfers.Time([&] { return move.memory.Read(move.output, together); });
    queued.Await();

    const std::optional<int64_t> kernel_time = kernel.Total();
    const std::optional<int64_t> transfer_time = transfers.Total();
    if (!kernel_time || !transfer_time || WasSuspended()) return {std::nullopt};
    v1::Sample sample;
    sample.set_kernel_time_ns(*kernel_time);
    if (!moves_.empty()) sample.set_transfer_time_ns(*transfer_time);
    return {sample};
  }

  std::optional<v1::Sample> TakeOnNewInputs() override {
    auto move = moves_.begin();
    for (Launch::Transfer& transfer : launch_.transfers()) {
      if (pinned_.empty()) {
        move->input = transfer.input.data();
      } else {
        std::ranges::copy(transfer.input, move->input);
      }
      ++move;
    }
    const std::optional<v1::Sample> sample = Take(1).front();
    for (size_t i = 0; i < moves_.size() && !pinned_.empty(); ++i)
      launch_.transfers()[i].output.assign(moves_[i].output,
                                           moves_[i].memory.bytes());
    return sample;
  }

 private:
  struct Move {
    const DeviceMemory& memory;
    char* input;
    char* output;
  };

  const Instruments& instruments_;
  Launch& launch_;
  std::deque<PinnedMemory> pinned_;
  std::vector<Move> moves_;
};

}  // namespace

std::unique_ptr<Timer> MakeTransfersTimer(const Instruments& instruments,
                                          Launch& launch, bool pinned) {
  return std::make_unique<TransfersTimer>(instruments, launch, pinned);
}

}  // namespace clharvest
