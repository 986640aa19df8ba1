#include "driver/worker/replay.h"

#include <array>
#include <chrono>

namespace clharvest {

void Collect(const OpenDevice& device, const cl::Program& program,
             const worker::LaunchRequest& request, HostMemory& kept) {
  const MutedStdout muted;
  kept = {};
  Launch launch(device, program, request, 0);
  launch.Choose(InputSet::kMain);
  launch.Run();
  launch.ClearPadding();
  for (Launch::Transfer& transfer : launch.transfers())
    kept.outputs.push_back(std::move(transfer.output));
}

void Alternate(const OpenDevice& device, const cl::Program& first,
               const cl::Program& second,
               const worker::AlternateRequest& request,
               worker::DriverReply& reply) {
  const MutedStdout muted;
  const auto end =
      std::chrono::steady_clock::now() +
      std::chrono::duration<double>(request.first().budget_seconds());
  std::vector<std::string> inputs;
  const auto run = [&](size_t side) {
    Launch launch(device, side == 0 ? first : second,
                  side == 0 ? request.first() : request.second(), 0);
    launch.Choose(InputSet::kMain, std::move(inputs));
    launch.Run();
    std::optional<v1::Sample> sample = launch.Run();
    inputs = launch.TakeInputs();
    return sample;
  };
  worker::Timings& timings = *reply.mutable_timings();
  for (size_t pair = 0;
       timings.samples_size() < request.first().runs() &&
       (timings.samples().empty() || std::chrono::steady_clock::now() < end);
       ++pair) {
    std::array<std::optional<v1::Sample>, 2> samples;
    for (const size_t side : {pair % 2, 1 - pair % 2})
      samples[side] = run(side);
    if (!samples[0] || !samples[1]) {
      DropSample(timings);
      continue;
    }
    *timings.add_samples() = *samples[0];
    *reply.mutable_second_timings()->add_samples() = *samples[1];
  }
}

}  // namespace clharvest
