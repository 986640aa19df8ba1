#include <algorithm>
#include <map>

#include "base/io/scratch_folder.h"
#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "cli/commands/add_sources.h"
#include "cli/output/cldrive_output.h"
#include "cli/output/terminal.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

v1::DriveRequest CldriveRequest(const Options& options) {
  v1::DriveRequest request = options.drive;
  v1::DriveSettings& settings = *request.mutable_settings();
  settings.set_inputs(v1::INPUTS_CLDRIVE);
  settings.set_runs(std::max<int64_t>(options.cldrive.runs, 1));
  // cldrive measures whenever it is run.
  settings.set_again(true);
  v1::DynamicParams& size = *settings.add_dynamic_params();
  size.set_global_size(options.cldrive.gsize);
  size.set_local_size(options.cldrive.lsize);
  return request;
}

// The place in --srcs of what was read from `path`, from `from` on.
size_t InstanceOf(const std::vector<std::string>& srcs, const std::string& path,
                  size_t from) {
  for (size_t i = from; i < srcs.size(); ++i) {
    if (ToValidUtf8(srcs[i]) == path) return i;
  }
  return from;
}

StatusOr<ExitCode> DriveLikeCldrive(const Invocation& call) {
  const Options& options = call.options;
  const std::stop_token stop = call.signals.StopOnSignal();
  v1::DriveRequest request = CldriveRequest(options);
  // By instance, a kernel of its program.
  std::map<size_t, int64_t> programs;
  const auto note = [&](const v1::AddedProgram& program) {
    const size_t next = programs.empty() ? 0 : programs.rbegin()->first + 1;
    programs[InstanceOf(options.sources.paths, program.path(), next)] =
        program.kernels(0).id();
  };
  ASSIGN_OR_RETURN(const AddSummary summary,
                   AddSources(call, options.sources, {.stored = note}));
  if (!summary.Select(*request.mutable_selection())) return summary.exit_code;
  v1::JobStarted started;
  // By kernel id.
  std::multimap<int64_t, v1::Result> results;
  RETURN_IF_ERROR(call.client.Drive(
      request,
      [&](const v1::JobEvent& event) {
        if (event.has_started()) started = event.started();
        if (event.has_result())
          results.emplace(event.result().result().static_features_id(),
                          event.result().result());
      },
      stop));

  // A device may find kernels that the front end did not, so go by the source.
  std::multimap<std::string, const v1::Result*> by_source;
  for (const auto& [kernel, result] : results) {
    ASSIGN_OR_RETURN(const v1::GetKernelResponse stored,
                     call.client.GetKernel(kernel));
    by_source.emplace(ProgramDigest(stored.program()), &result);
  }
  std::vector<CldriveInstance> instances;
  for (const auto& [number, kernel] : programs) {
    ASSIGN_OR_RETURN(const v1::GetKernelResponse stored,
                     call.client.GetKernel(kernel));
    for (const v1::Device& device : started.devices()) {
      CldriveInstance& instance = instances.emplace_back(CldriveInstance{
          static_cast<int64_t>(number), device, stored.program().source()});
      for (auto [entry, end] =
               by_source.equal_range(ProgramDigest(stored.program()));
           entry != end; ++entry) {
        const v1::Result& result = *entry->second;
        if (result.recorded_opencl_env() != device.name()) continue;
        ASSIGN_OR_RETURN(instance.results.emplace_back(),
                         call.client.GetResult(result.id()));
        if (result.outcome() == v1::PASS) continue;
        Say(fmt::format("{}: {}: {}", result.path(),
                        v1::Outcome_Name(result.outcome()),
                        FirstErrorLine(result.detail())));
      }
    }
  }
  Print(FormatLikeCldrive(instances, options));
  return summary.exit_code;
}

}  // namespace

StatusOr<ExitCode> CldriveCommand(const Invocation& call) {
  if (call.options.cldrive.clinfo) {
    ASSIGN_OR_RETURN(const v1::ListDevicesResponse found,
                     call.client.ListDevices({}));
    for (const v1::Device& device : found.devices())
      Print(device.name() + "\n");
    return kDone;
  }
  if (call.options.sources.paths.empty())
    return InvalidArgument("cldrive needs --srcs, or --clinfo");
  if (call.options.database_given || !call.options.server.empty())
    return DriveLikeCldrive(call);
  ASSIGN_OR_RETURN(const ScratchFolder folder, ScratchFolder::Create());
  Options options = call.options;
  options.database = folder.path() / "cldrive.db";
  Client client(options);
  return DriveLikeCldrive({options, client, call.signals});
}

}  // namespace clharvest
