#include "driver/devices/device_worker.h"

#include "driver/devices/runtime.h"
#include "driver/devices/runtime_profile.h"
#include "driver/judging/soundness.h"

namespace clharvest {

StatusOr<std::unique_ptr<DeviceWorker>> DeviceWorker::Start(
    const v1::Device& device, const DeviceAddress& address,
    const Limits& limits, Machine& machine, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(auto process, StartRuntimeWorker(address.library, limits));
  process->WatchFor(ProfileOf(device).abandons_with);
  std::unique_ptr<DeviceWorker> worker(
      new DeviceWorker(std::move(process), address.lock));
  RETURN_IF_ERROR(worker->Prove(device, address.position,
                                Seconds(limits.device_seconds), machine, stop));
  return worker;
}

StatusOr<Answer> DeviceWorker::Ask(const worker::DriverRequest& request,
                                   Seconds timeout,
                                   const std::stop_token& stop) {
  healthy_ = false;
  if (request.has_build() || request.has_check() || request.has_collect() ||
      request.has_alternate())
    ++uses_;
  if (request.has_collect()) ++single_runs_;
  Answer answer;
  ASSIGN_OR_RETURN(const Fate fate,
                   process_->Call(request, answer.reply, timeout, stop));
  answer.clock = fate.clock;
  answer.printed = process_->Stdout();
  answer.complaint = process_->Sighting();
  if (fate.kind == Fate::kCrashed) {
    answer.failure = {v1::DRIVER_CRASH, fate.detail};
  } else if (fate.kind == Fate::kTimedOut) {
    answer.failure = {v1::DRIVER_TIMEOUT, fate.detail};
  } else if (!answer.reply.failure().empty()) {
    if (!request.has_prove_device())
      return Unavailable("the driver failed: {}", answer.reply.failure());
    answer.failure = {v1::WRONG_OUTPUT, answer.reply.failure()};
  } else if (!answer.reply.opencl_error().empty()) {
    const auto cause = answer.reply.cause();
    answer.failure = {cause == worker::DriverReply::DOES_NOT_FIT
                          ? v1::INVALID_DYNAMIC_PARAMS
                          : v1::CL_ERROR,
                      answer.reply.opencl_error()};
    healthy_ = cause == worker::DriverReply::DOES_NOT_FIT ||
               cause == worker::DriverReply::OUT_OF_MEMORY;
    return answer;
  } else if (!IsSoundReply(request, answer.reply)) {
    answer.failure = {v1::DRIVER_CRASH, "the worker sent a malformed reply"};
  } else if (!answer.complaint.empty() && !request.has_build()) {
    answer.failure = {v1::CL_ERROR,
                      "the runtime abandoned the launch: " + answer.complaint};
  }
  healthy_ = !answer.failure;
  return answer;
}

Status DeviceWorker::SupplyData(const worker::DriverRequest& request,
                                const PieceReader& read, Seconds timeout,
                                const std::stop_token& stop) {
  DataLengths needed;
  for (const worker::LaunchRequest* launch :
       {&request.check(), &request.time(), &request.collect(),
        &request.alternate().candidate(), &request.alternate().reference()})
    needed.merge(LargeFilesOf(launch->workload()));
  return data_.Provide(needed, read, [&](worker::DataPiece piece) -> Status {
    worker::DriverRequest message;
    *message.mutable_data_piece() = std::move(piece);
    ASSIGN_OR_RETURN(const Answer answer, Ask(message, timeout, stop));
    return answer.failure ? ResourceExhausted(
                                "the driver cannot take the launch's data: {}",
                                answer.failure->detail)
                          : OkStatus();
  });
}

StatusOr<worker::ProbeReply> DeviceWorker::Probe(
    const worker::ProbeRequest& probe, Seconds timeout, Machine& machine,
    const std::stop_token& stop) {
  const std::string key = probe.SerializeAsString();
  if (probes_.contains(key)) return probes_.at(key);
  worker::DriverRequest request;
  *request.mutable_probe() = probe;
  ASSIGN_OR_RETURN(auto pass, machine.Share(stop));
  ASSIGN_OR_RETURN(Answer answer, Ask(request, timeout, stop));
  pass = {};
  if (answer.reply.probe().built() && !probe.macros().empty()) {
    ASSIGN_OR_RETURN(pass, PassToLaunch(machine, lock_, stop));
    request.set_read_probe(true);
    ASSIGN_OR_RETURN(answer, Ask(request, timeout, stop));
  }
  if (answer.failure) return worker::ProbeReply();
  return probes_[key] = answer.reply.probe();
}

StatusOr<bool> DeviceWorker::CutsLoops(Seconds timeout,
                                       const std::stop_token& stop) {
  if (cuts_loops_) return *cuts_loops_;
  worker::DriverRequest trial;
  trial.set_try_long_loop(true);
  ASSIGN_OR_RETURN(const Answer tried, Ask(trial, timeout, stop));
  if (tried.failure)
    return Unavailable("the device fails on a known-good kernel: {}",
                       tried.failure->detail);
  return cuts_loops_.emplace(tried.reply.cuts_loops());
}

Status DeviceWorker::Prove(const v1::Device& device, int position,
                           Seconds timeout, Machine& machine,
                           const std::stop_token& stop) {
  worker::DriverRequest request;
  // A context does work on the card as it opens, and a compiler does not.
  ASSIGN_OR_RETURN(auto pass, machine.Share(stop, lock_));
  request.set_open_device(position);
  ASSIGN_OR_RETURN(const Answer opened, Ask(request, timeout, stop));
  if (opened.failure) {
    return {opened.failure->outcome == v1::CL_ERROR
                ? absl::StatusCode::kAlreadyExists
                : absl::StatusCode::kUnavailable,
            fmt::format("{} does not open: {}", device.name(),
                        opened.failure->detail)};
  }
  const auto& seen = opened.reply.devices();
  if (seen.size() != 1 || seen[0].name() != device.name() ||
      !device.instance().starts_with(seen[0].instance()))
    return Unavailable("another device has taken the place of {}",
                       device.name());
  const auto ask = [&]() -> Status {
    const StatusOr<Answer> answer = Ask(request, timeout, stop);
    if (answer.ok() && !answer->failure) {
      clock_ = answer->reply.clock();
      return OkStatus();
    }
    return Annotate(answer.ok() ? Unavailable("{}", answer->failure->detail)
                                : answer.status(),
                    device.name() + " fails on a known-good kernel");
  };
  pass = {};
  ASSIGN_OR_RETURN(pass, machine.Share(stop));
  request.set_build_instruments(true);
  RETURN_IF_ERROR(ask());
  pass = {};
  ASSIGN_OR_RETURN(pass, PassToLaunch(machine, lock_, stop));
  request.set_prove_device(true);
  RETURN_IF_ERROR(ask());
  request.set_prove_clock(true);
  return ask();
}

}  // namespace clharvest
