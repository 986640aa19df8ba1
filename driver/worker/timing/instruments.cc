#include "driver/worker/timing/instruments.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "base/digest.h"
#include "driver/worker/output_check.h"
#include "model/launch/launch_plan.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

// One kernel does several jobs, since a CPU's runtime compiles each at its
// first launch. Each round depends on the last, so no compiler can shorten the
// loop.
constexpr const char* kInstrumentsSource = R"cl(
kernel void prove(global uint* a, uint rounds) {
  if (rounds == 0) return;
  uint x = a[get_global_id(0)];
  for (uint i = 0; i < rounds; ++i) x = (x ^ x >> 7) * 1664525 + i;
  a[get_global_id(0)] = x;
}
kernel void sweep(global uint4* a) { a[get_global_id(0)] += 1; }
)cl";

// A round takes more than a cycle of a 10 GHz clock.
constexpr double kLeastNsPerRound = 0.1;

v1::LaunchPlan ProvingPlan(int64_t items, uint32_t rounds) {
  v1::Signature signature;
  for (const auto kind : {v1::Argument::GLOBAL, v1::Argument::VALUE}) {
    v1::Argument& argument = *signature.add_arguments();
    argument.set_kind(kind);
    argument.set_scalar_type(v1::SCALAR_TYPE_UINT);
    argument.set_lanes(1);
  }
  v1::DynamicParams size;
  size.set_global_size(items);
  size.set_local_size(1);
  v1::LaunchPlan plan = PlanLikeCldrive(signature, size, 0);
  plan.mutable_arguments(1)->mutable_fills(0)->mutable_values()->set_numbers(
      0, std::to_string(rounds));
  return plan;
}

worker::LaunchRequest ProvingLaunch(const v1::LaunchPlan& plan) {
  worker::LaunchRequest launch;
  *launch.mutable_workload() = WorkloadOf(plan);
  launch.mutable_workload()->mutable_steps(0)->set_kernel_name("prove");
  launch.set_inputs(v1::INPUTS_CLDRIVE);
  launch.set_simulated_whole(true);
  return launch;
}

int64_t HostNanoseconds() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

}  // namespace

Timestamps TimestampsOf(const cl::Event& event) {
  // A runtime that has no timestamps leaves zeros.
  Timestamps times;
  clGetEventProfilingInfo(event(), CL_PROFILING_COMMAND_START,
                          sizeof times.start, &times.start, nullptr);
  clGetEventProfilingInfo(event(), CL_PROFILING_COMMAND_END, sizeof times.end,
                          &times.end, nullptr);
  return times;
}

Instruments::Instruments(const OpenDevice& device)
    : device_(device), program_(device.context, kInstrumentsSource) {
  try {
    program_.build(device.device);
  } catch (const cl::BuildError&) {
    throw std::runtime_error(
        "it does not build: " +
        RuntimeText(
            program_.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.device)));
  }
  cl_uint zero = 0;
  state_ = {device.context, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero};
  spin_ = {program_, "prove"};
  spin_.setArg(0, state_);
}

void Instruments::ProveDevice() const {
  if (!ComputesRightly(16, 5)) throw std::runtime_error("its output is wrong");
}

bool Instruments::CutsLoops() const { return !ComputesRightly(1, 70'000); }

bool Instruments::ComputesRightly(int64_t items, uint32_t rounds) const {
  const v1::LaunchPlan plan = ProvingPlan(items, rounds);
  std::string expected = ArgumentBytes(plan, 0);
  for (size_t at = 0; at < expected.size(); at += sizeof(uint32_t)) {
    uint32_t x = 0;
    std::memcpy(&x, &expected[at], sizeof x);
    for (uint32_t i = 0; i < rounds; ++i) x = (x ^ x >> 7) * 1664525 + i;
    std::memcpy(&expected[at], &x, sizeof x);
  }
  HostMemory unused;
  return Check(device_, holdings(), ProvingLaunch(plan), unused)
             .output_digest() == Sha256(expected);
}

const worker::ClockProof& Instruments::ProveClock() {
  // Some runtimes end any loop after 65,535 rounds.
  constexpr cl_uint kRounds = 16384;
  constexpr std::chrono::milliseconds kPause(5);
  // A true clock may give a bad timestamp now and then.
  constexpr int kTrialsToPass = 2;
  constexpr int kTrialsToFail = 3;
  // Among so many times, a common factor is no accident.
  constexpr cl_uint kTickSamples = 32;
  std::string fault;
  int passed = 0;
  for (int failed = 0; passed < kTrialsToPass && failed < kTrialsToFail;) {
    const WatchedCommand first = Watch(kRounds);
    std::this_thread::sleep_for(kPause);
    fault = FaultOfClock(first, Watch(0),
                         static_cast<int64_t>(kLeastNsPerRound * kRounds));
    ++(fault.empty() ? passed : failed);
    if (fault.empty())
      ns_per_round_ =
          static_cast<double>(first.device.end - first.device.start) / kRounds;
  }
  std::vector<Timestamps> commands;
  for (cl_uint i = 1; fault.empty() && i <= kTickSamples; ++i)
    commands.push_back(Watch(7 * i).device);
  clock_.set_fault(fault);
  clock_.set_tick_ns(TickOf(commands));
  return clock_;
}

worker::LaunchRequest Instruments::EmptyLaunch() {
  return ProvingLaunch(ProvingPlan(1, 0));
}

cl::Event Instruments::Hold(std::chrono::duration<double> length) {
  return Spin(static_cast<cl_uint>(1e9 * length.count() / ns_per_round_) + 1);
}

void Instruments::LearnFrom(const cl::Event& hold) {
  if (const std::optional<int64_t> time = TotalTime({TimestampsOf(hold)}, 1))
    ns_per_round_ =
        std::max(static_cast<double>(*time) / last_rounds_, kLeastNsPerRound);
}

cl::Event Instruments::Spin(cl_uint rounds) {
  spin_.setArg(1, last_rounds_ = rounds);
  cl::Event event;
  device_.queue.enqueueNDRangeKernel(spin_, cl::NullRange, 1, 1, nullptr,
                                     &event);
  return event;
}

WatchedCommand Instruments::Watch(cl_uint rounds) {
  const int64_t before = HostNanoseconds();
  const cl::Event event = Spin(rounds);
  event.wait();
  const int64_t after = HostNanoseconds();
  return {before, TimestampsOf(event), after};
}

}  // namespace clharvest
