#include "driver/worker/output_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/digest.h"
#include "driver/judging/output_comparison.h"
#include "driver/judging/simulator_comparison.h"
#include "driver/worker/launch.h"
#include "model/launch/launch_plan.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// As floats they are small and finite, so that arithmetic changes them.
constexpr char kGuardPattern = 0x3D;
constexpr char kOtherGuardPattern = 0x42;

// Whether the two runs differ in a lane that either of them changed. Bytes
// would not do: `a[i] = -a[i]` changes only the byte with the sign, and always
// alike.
bool ChangesDiffer(const std::string& first_input,
                   const std::string& first_output,
                   const Launch::Transfer& last) {
  const auto element_bytes =
      static_cast<size_t>(ElementBytes(last.content.argument()));
  const std::vector<v1::Field> fields = FieldsOf(last.content.argument());
  for (size_t start = 0; start < first_output.size(); start += element_bytes) {
    for (const v1::Field& field : fields) {
      const auto bytes = static_cast<size_t>(ScalarBytes(field.scalar_type()));
      size_t at = start + static_cast<size_t>(field.offset());
      for (int64_t lane = 0; lane < field.lanes(); ++lane, at += bytes) {
        const auto differ = [&](const std::string& a, const std::string& b) {
          return a.compare(at, bytes, b, at, bytes) != 0;
        };
        if (differ(first_output, last.output) &&
            (differ(first_output, first_input) ||
             differ(last.output, last.input)))
          return true;
      }
    }
  }
  return false;
}

class OutputCheck {
 public:
  OutputCheck(const OpenDevice& device, const Holdings& held,
              const worker::LaunchRequest& request)
      : queue_(device.queue),
        request_(request),
        data_(held.data),
        workload_(request.workload()),
        like_cldrive_(request.inputs() == v1::INPUTS_CLDRIVE),
        simulated_whole_(request.simulated_whole()),
        launch_(device, held, workload_,
                simulated_whole_ ? 4 << 10 : 64 << 10) {}

  worker::Observations Observe(HostMemory& kept) {
    // cldrive repeats the run on its buffers of ones.
    const InputSet repeated =
        like_cldrive_ ? InputSet::kOther : InputSet::kMain;
    launch_.Choose(repeated);
    Run(kGuardPattern);
    if (!seen_.trespass().empty()) return seen_;
    if (!like_cldrive_) NoteMainOutput();
    std::vector<bool> changed;
    for (Launch::Transfer& transfer : launch_.transfers()) {
      changed.push_back(transfer.output != transfer.input);
      first_.push_back(std::move(transfer.output));
    }

    const MutedStdout muted;
    Repeat();
    if (!seen_.trespass().empty()) return seen_;
    if (!like_cldrive_) main_inputs_ = launch_.TakeInputs();
    if (request_.inputs() != v1::INPUTS_CAPTURED) TryOtherInputs(changed);
    kept = {workload_.SerializeAsString(),
            like_cldrive_ ? launch_.TakeInputs() : std::move(main_inputs_),
            std::move(first_)};
    return seen_;
  }

  worker::Observations Collect(HostMemory& kept) {
    const MutedStdout muted;
    launch_.Choose(InputSet::kMain);
    Run(kGuardPattern);
    kept.workload = workload_.SerializeAsString();
    for (Launch::Transfer& transfer : launch_.transfers())
      kept.outputs.push_back(std::move(transfer.output));
    return seen_;
  }

 private:
  // `changed` says which buffers the first run changed.
  void TryOtherInputs(const std::vector<bool>& changed) {
    launch_.Choose(like_cldrive_ ? InputSet::kMain : InputSet::kOther);
    Run(kGuardPattern);
    if (like_cldrive_) NoteMainOutput();
    for (size_t i = 0; i < first_.size() && !seen_.input_sensitive(); ++i) {
      const Launch::Transfer& last = launch_.transfers()[i];
      if (!changed[i] && last.output == last.input) continue;
      seen_.set_wrote_output(true);
      seen_.set_input_sensitive(
          !like_cldrive_ && ChangesDiffer(main_inputs_[i], first_[i], last));
    }
    if (like_cldrive_) seen_.set_input_sensitive(!MatchesFirst());
  }

  void Run(char guard_pattern) {
    QueuedCommands queued(queue_);
    for (Launch::Transfer& transfer : launch_.transfers())
      transfer.memory.FillGuards(guard_pattern, queued);
    launch_.Run([&](int step) { return GuardsHold(step, guard_pattern); });
    queued.Await();
    launch_.ClearPadding();
  }

  bool GuardsHold(int step, char guard_pattern) {
    QueuedCommands queued(queue_);
    for (Launch::Transfer& transfer : launch_.transfers())
      transfer.memory.FetchGuards(queued);
    queued.Await();
    for (const worker::Workload::Argument& given :
         workload_.steps(step).arguments()) {
      if (!given.has_buffer()) continue;
      const Launch::Transfer& transfer =
          launch_.transfers().at(static_cast<size_t>(given.buffer()));
      const std::optional<int64_t> offset =
          transfer.memory.ChangedGuard(guard_pattern);
      if (!offset) continue;
      seen_.set_trespassed_buffer(given.buffer());
      seen_.set_before_start(*offset < 0);
      seen_.set_trespass(fmt::format(
          "on the device, {} wrote at offset {} of argument '{}', which has {} "
          "bytes",
          workload_.steps_size() == 1 ? "the kernel"
                                      : fmt::format("step {}", step),
          *offset, Declaration(transfer.content.argument()),
          BufferBytes(transfer.content)));
    }
    return seen_.trespass().empty();
  }

  // Where the simulator has not seen every read, the guard regions differ
  // between the two runs. An output that follows them was read from them.
  void Repeat() {
    Run(simulated_whole_ ? kGuardPattern : kOtherGuardPattern);
    seen_.set_repeatable(MatchesFirst());
    if (seen_.repeatable() || simulated_whole_) return;
    const std::string second = OutputDigest();
    for (int round = 0; round < 3 && seen_.trespass().empty(); ++round) {
      Run(kGuardPattern);
      if (!MatchesFirst()) return;
      Run(kOtherGuardPattern);
      if (OutputDigest() != second) return;
    }
    if (seen_.trespass().empty()) {
      seen_.set_trespass(
          "on the device, the output depends on what lies just outside the "
          "buffers");
    }
  }

  void NoteMainOutput() {
    seen_.set_output_digest(OutputDigest());
    auto transfer = launch_.transfers().begin();
    for (const worker::Workload::Buffer& buffer : workload_.buffers()) {
      if (request_.has_expected())
        AddDifferences(request_.expected(), buffer.position(),
                       ContentType(buffer.content()), transfer->input,
                       transfer->output, *seen_.mutable_differences());
      ++transfer;
    }
    if (request_.inputs() == v1::INPUTS_CAPTURED) CompareWithCapture();
  }

  void CompareWithCapture() {
    OutputComparison comparison;
    bool is_identical = true;
    auto transfer = launch_.transfers().begin();
    for (const worker::Workload::Buffer& buffer : workload_.buffers()) {
      const auto& [content, memory, input, output] = *transfer++;
      std::string captured(content.has_captured_output()
                               ? DataContent(content.captured_output(), &data_)
                               : input);
      // The application's buffer may have ended within its last element.
      captured.append(output, std::min(captured.size(), output.size()));
      BufferContent(content, workload_.seed(), InputSet::kMain)
          .ResetPadding(input, captured);
      if (captured == output) continue;
      is_identical = false;
      CompareBuffer(buffer, input, captured, output, {}, comparison);
    }
    seen_.set_capture_match(is_identical            ? v1::IDENTICAL
                            : comparison.difference ? v1::DIFFERENT
                                                    : v1::WITHIN_TOLERANCE);
    if (comparison.difference)
      seen_.set_capture_difference(
          DescribeDifference(*comparison.difference, comparison.worst_error));
  }

  bool MatchesFirst() {
    return std::ranges::equal(first_, launch_.transfers(), {}, {},
                              &Launch::Transfer::output);
  }

  std::string OutputDigest() {
    Digest digest;
    for (const Launch::Transfer& transfer : launch_.transfers()) {
      digest.Add(transfer.output);
    }
    return digest.Finish();
  }

  const cl::CommandQueue& queue_;
  const worker::LaunchRequest& request_;
  const DataFiles& data_;
  const worker::Workload& workload_;
  bool like_cldrive_;
  bool simulated_whole_;
  Launch launch_;
  // The outputs of the first run.
  std::vector<std::string> first_;
  std::vector<std::string> main_inputs_;
  worker::Observations seen_;
};

}  // namespace

worker::Observations Check(const OpenDevice& device, const Holdings& held,
                           const worker::LaunchRequest& request,
                           HostMemory& kept) {
  kept = {};
  return OutputCheck(device, held, request).Observe(kept);
}

worker::Observations Collect(const OpenDevice& device, const Holdings& held,
                             const worker::LaunchRequest& request,
                             HostMemory& kept) {
  kept = {};
  return OutputCheck(device, held, request).Collect(kept);
}

}  // namespace clharvest
