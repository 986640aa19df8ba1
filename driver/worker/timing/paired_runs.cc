#include "driver/worker/timing/paired_runs.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "driver/judging/output_comparison.h"
#include "driver/judging/trials/fresh_inputs.h"
#include "driver/worker/timing/timer.h"

namespace clharvest {
namespace {

// Fresh data may take a branch to a place that the checked data did not reach.
constexpr size_t kSlackBytes = 64 << 10;

struct Turn {
  std::optional<v1::Sample> sample;
  LaunchOutput output;
};

// One of the two launches.
class Side {
 public:
  Side(const worker::LaunchRequest& launch,
       const worker::AlternateRequest& request)
      : checked_(launch.workload()), request_(request) {}

  Turn Take(const OpenDevice& device, const Holdings& held, Timers& timers,
            uint64_t secret) {
    worker::Workload workload = checked_;
    Launch launch(device, held, workload, kSlackBytes);
    launch.Choose(InputSet::kMain, std::move(checked_inputs_));
    const std::unique_ptr<Timer> timer = timers.For(launch);
    timer->Take(1);
    checked_inputs_ = launch.TakeInputs();

    Refresh({request_.fresh_streams().data(),
             static_cast<size_t>(request_.fresh_streams_size())},
            secret, workload);
    launch.Choose(InputSet::kMain);
    Turn turn{timer->TakeOnNewInputs()};
    launch.ClearPadding();
    for (Launch::Transfer& transfer : launch.transfers())
      turn.output.push_back(std::move(transfer.output));
    return turn;
  }

 private:
  const worker::Workload& checked_;
  const worker::AlternateRequest& request_;
  std::vector<std::string> checked_inputs_;
};

// It knows no element's own error, so a difference is only a dispute.
bool Agree(const worker::AlternateRequest& request,
           const LaunchOutput& expected, const LaunchOutput& actual) {
  if (expected.empty()) return false;
  const worker::Workload& layout =
      (request.has_reference() ? request.reference() : request.candidate())
          .workload();
  OutputComparison comparison;
  for (const worker::AlternateRequest::Compared& buffer : request.compared()) {
    CompareLanes(layout.buffers(buffer.reference()),
                 expected.at(static_cast<size_t>(buffer.reference())),
                 actual.at(static_cast<size_t>(buffer.candidate())),
                 request.tolerance(), {.floor = buffer.atol()}, comparison);
  }
  return !comparison.difference;
}

}  // namespace

void Alternate(Instruments& instruments, const Holdings& held,
               const worker::AlternateRequest& request, HostMemory& kept,
               worker::DriverReply& reply) {
  const MutedStdout muted;
  const worker::LaunchRequest& candidate = request.candidate();
  const auto end = std::chrono::steady_clock::now() +
                   std::chrono::duration<double>(candidate.budget_seconds());
  const std::string workload = candidate.workload().SerializeAsString();
  if (request.has_reference() || kept.workload != workload) kept = {};
  Timers timers(instruments, candidate.method());
  std::array sides = {Side(candidate, request),
                      Side(request.reference(), request)};
  worker::Timings& timings = *reply.mutable_timings();
  for (uint64_t pair = 0;
       timings.samples_size() < candidate.runs() &&
       (timings.samples().empty() || std::chrono::steady_clock::now() < end);
       ++pair) {
    const uint64_t secret = RandomDraw(request.secret(), pair);
    std::array<Turn, 2> turns;
    for (const uint64_t side : {pair % 2, 1 - pair % 2}) {
      if (side == 0 || request.has_reference())
        turns[side] =
            sides[side].Take(instruments.device(), held, timers, secret);
    }
    if (!turns[0].sample || (request.has_reference() && !turns[1].sample)) {
      DropSample(timings);
    } else {
      *timings.add_samples() = *turns[0].sample;
      if (turns[1].sample)
        *reply.mutable_reference_timings()->add_samples() = *turns[1].sample;
    }
    if (!Agree(request,
               request.has_reference() ? turns[1].output : kept.outputs,
               turns[0].output)) {
      kept = {.workload = workload, .outputs = std::move(turns[0].output)};
      return reply.set_disputed_secret(secret);
    }
  }
}

}  // namespace clharvest
