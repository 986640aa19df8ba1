#include "driver/devices/device_worker.h"

#include "base/digest.h"
#include "driver/devices/runtime.h"
#include "driver/devices/runtime_profile.h"
#include "driver/judging/soundness.h"
#include "model/launch/buffer_content.h"
#include "model/launch/workload.h"

namespace clharvest {
namespace {

constexpr std::string_view kProofSource =
    "kernel void prove(global uchar* a) { a[get_global_id(0)] ^= 0x5A; }\n";

v1::LaunchPlan ProofPlan() {
  v1::Signature signature;
  v1::Argument& argument = *signature.add_arguments();
  argument.set_kind(v1::Argument::GLOBAL);
  argument.set_scalar_type(v1::SCALAR_TYPE_UCHAR);
  argument.set_lanes(1);
  v1::DynamicParams size;
  size.set_global_size(16);
  size.set_local_size(1);
  return PlanLikeCldrive(signature, size, 0);
}

std::string ProofDigest() {
  std::string bytes = ArgumentBytes(ProofPlan(), 0);
  for (char& byte : bytes) byte = static_cast<char>(byte ^ 0x5A);
  return Sha256(bytes);
}

}  // namespace

StatusOr<std::unique_ptr<DeviceWorker>> DeviceWorker::Start(
    const v1::Device& device, const DeviceAddress& address,
    const Limits& limits, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(auto process, StartRuntimeWorker(address.library, limits));
  process->WatchFor(ProfileOf(device).abandons_with);
  std::unique_ptr<DeviceWorker> worker(new DeviceWorker(std::move(process)));
  const Status proof = worker->Prove(device, address.position, limits, stop);
  if (!proof.ok()) {
    return Annotate(proof, device.name() + " fails on a known-good kernel");
  }
  worker->uses_ = 0;
  return worker;
}

StatusOr<Answer> DeviceWorker::Ask(const worker::DriverRequest& request,
                                   Seconds timeout,
                                   const std::stop_token& stop) {
  healthy_ = false;
  if (request.has_build() || request.has_check() || request.has_collect() ||
      request.has_alternate())
    ++uses_;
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
    return Unavailable("the driver failed: {}", answer.reply.failure());
  } else if (!answer.reply.opencl_error().empty()) {
    answer.failure = {v1::CL_ERROR, answer.reply.opencl_error()};
  } else if (!IsSoundReply(request, answer.reply)) {
    answer.failure = {v1::DRIVER_CRASH, "the worker sent a malformed reply"};
  } else if (!answer.complaint.empty() && !request.has_build()) {
    answer.failure = {v1::CL_ERROR,
                      "the runtime abandoned the launch: " + answer.complaint};
  }
  healthy_ = !answer.failure;
  return answer;
}

StatusOr<worker::ProbeReply> DeviceWorker::Probe(
    const worker::ProbeRequest& probe, Seconds timeout,
    const std::stop_token& stop) {
  const std::string key = probe.SerializeAsString();
  if (probes_.contains(key)) return probes_.at(key);
  worker::DriverRequest request;
  *request.mutable_probe() = probe;
  ASSIGN_OR_RETURN(const Answer answer, Ask(request, timeout, stop));
  if (answer.failure) return worker::ProbeReply();
  return probes_[key] = answer.reply.probe();
}

Status DeviceWorker::Prove(const v1::Device& device, int position,
                           const Limits& limits, const std::stop_token& stop) {
  worker::DriverRequest request;
  const auto ask = [&]() -> StatusOr<worker::DriverReply> {
    ASSIGN_OR_RETURN(const Answer answer,
                     Ask(request, Seconds(limits.device_seconds), stop));
    if (answer.failure) return Unavailable("{}", answer.failure->detail);
    return answer.reply;
  };
  request.set_open_device(position);
  ASSIGN_OR_RETURN(worker::DriverReply reply, ask());
  if (reply.devices_size() != 1 || reply.devices(0).name() != device.name()) {
    return Unavailable("another device has taken its place");
  }

  request.mutable_build()->mutable_program()->set_source(
      std::string(kProofSource));
  request.mutable_build()->set_max_log_bytes(limits.log_bytes);
  ASSIGN_OR_RETURN(reply, ask());
  if (!reply.build().built()) {
    return Unavailable("it does not build: {}", reply.build().log());
  }

  worker::LaunchRequest launch;
  launch.set_kernel_name("prove");
  *launch.mutable_workload() = WorkloadOf(ProofPlan());
  launch.set_runs(1);
  launch.set_inputs(v1::INPUTS_CLDRIVE);
  *request.mutable_check() = launch;
  ASSIGN_OR_RETURN(reply, ask());
  if (reply.observations().output_digest() != ProofDigest()) {
    return Unavailable("its output is wrong");
  }
  *request.mutable_time() = launch;
  return ask().status();
}

}  // namespace clharvest
