#include "driver/worker/session.h"

#include <sys/socket.h>

#include <fstream>

#include "base/io/text_encoding.h"
#include "driver/worker/launch.h"
#include "driver/worker/opencl_error.h"
#include "driver/worker/output_check.h"
#include "driver/worker/program_build.h"
#include "driver/worker/timing/paired_runs.h"
#include "driver/worker/timing/timed_runs.h"

namespace clharvest {

worker::DriverReply Session::Handle(const worker::DriverRequest& request) {
  worker::DriverReply reply;
  try {
    Dispatch(request, reply);
  } catch (const LaunchRefused& error) {
    reply.set_opencl_error(error.what());
    reply.set_cause(worker::DriverReply::DOES_NOT_FIT);
  } catch (const cl::Error& error) {
    reply.set_opencl_error(DescribeError(error.what(), error.err()));
    if (IsOutOfMemory(error.what(), error.err()) && !request.has_build())
      reply.set_cause(worker::DriverReply::OUT_OF_MEMORY);
  } catch (const std::exception& error) {
    reply.set_failure(ToValidUtf8(error.what()));
  }
  return reply;
}

void Session::Dispatch(const worker::DriverRequest& request,
                       worker::DriverReply& reply) {
  switch (request.request_case()) {
    case worker::DriverRequest::kListDevices:
      for (const cl::Device& device : AllDevices()) {
        *reply.add_devices() = Describe(device);
      }
      return;
    case worker::DriverRequest::kOpenDevice:
      device_ =
          Open(AllDevices().at(static_cast<size_t>(request.open_device())));
      *reply.add_devices() = device_.description;
      return;
    case worker::DriverRequest::kBuildInstruments:
      instruments_.emplace(device_);
      return;
    case worker::DriverRequest::kProveDevice:
      return instruments_.value().ProveDevice();
    case worker::DriverRequest::kTryLongLoop:
      return reply.set_cuts_loops(instruments_.value().CutsLoops());
    case worker::DriverRequest::kProveClock:
      *reply.mutable_clock() = instruments_.value().ProveClock();
      return;
    case worker::DriverRequest::kTimeFloor:
      *reply.mutable_timings() =
          TimeFloor(instruments_.value(), request.time_floor());
      return;
    case worker::DriverRequest::kBuild:
      if (request.build().handle() == 0)
        held_.programs.erase(held_.programs.lower_bound(0),
                             held_.programs.end());
      memory_ = {};
      *reply.mutable_build() = Build(device_, request.build(),
                                     held_.programs[request.build().handle()]);
      return;
    case worker::DriverRequest::kCheck:
      *reply.mutable_observations() =
          Check(device_, held_, request.check(), memory_);
      return;
    case worker::DriverRequest::kTime:
      *reply.mutable_timings() =
          Time(instruments_.value(), held_, request.time(), memory_);
      return;
    case worker::DriverRequest::kCollect:
      *reply.mutable_observations() =
          Collect(device_, held_, request.collect(), memory_);
      return;
    case worker::DriverRequest::kReadOutput: {
      const worker::OutputRequest& part = request.read_output();
      return reply.set_output(
          memory_.outputs.at(static_cast<size_t>(part.buffer()))
              .substr(static_cast<size_t>(part.offset()),
                      static_cast<size_t>(part.bytes())));
    }
    case worker::DriverRequest::kAlternate:
      return Alternate(instruments_.value(), held_, request.alternate(),
                       memory_, reply);
    case worker::DriverRequest::kProbe:
      return reply.mutable_probe()->set_built(
          probe_.emplace(device_, request.probe()).built());
    case worker::DriverRequest::kReadProbe:
      *reply.mutable_probe() = probe_.value().ReadMacros();
      return;
    case worker::DriverRequest::kTrySandbox:
      reply.mutable_sandbox()->set_read_the_file(
          std::ifstream(request.try_sandbox()).is_open());
      reply.mutable_sandbox()->set_made_a_socket(
          UniqueFd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)).is_open());
      return;
    case worker::DriverRequest::kDataPiece:
      memory_ = {};
      return AcceptPiece(request.data_piece(), held_.data);
    case worker::DriverRequest::REQUEST_NOT_SET:
      reply.set_failure("the request is empty");
      return;
  }
}

}  // namespace clharvest
