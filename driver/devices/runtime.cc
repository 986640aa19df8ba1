#include "driver/devices/runtime.h"

#include <algorithm>

#include "base/strings.h"
#include "driver/devices/runtime_profile.h"
#include "driver/devices/runtime_search.h"
#include "driver/devices/runtime_variables.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// A runtime may load another, so each worker gets what any of them needs.
EnvironmentChanges EnvironmentIn(const fs::path& folder, const Limits& limits) {
  // A folder is the one form of $OCL_ICD_VENDORS that every loader takes.
  EnvironmentChanges changes = {
      {"OCL_ICD_VENDORS", (folder / kIcdFile).remove_filename()},
      {"OCL_ICD_FILENAMES", std::nullopt}};
  for (const auto& [name, value] : RuntimeVariables(limits.allowed))
    changes[name] = value;
  for (const RuntimeProfile& profile : RuntimeProfiles()) {
    for (const auto& [name, value] : profile.own_settings) {
      changes[name] =
          value.empty()
              ? std::nullopt
              : std::optional(ReplaceAll(value, "{}", folder.string()));
    }
  }
  return changes;
}

Sandbox SandboxFor(const std::string& library, const Limits& limits) {
  // On a CPU the device's buffers are on the heap too, beside our own copies.
  Sandbox sandbox{.readable = FilesOfRuntime(library),
                  .data_bytes = limits.worker_bytes + 6 * limits.launch_bytes};
  for (const RuntimeProfile& profile : RuntimeProfiles()) {
    std::ranges::copy(profile.device_nodes,
                      std::back_inserter(sandbox.devices));
    std::ranges::copy(profile.writable, std::back_inserter(sandbox.writable));
  }
  return sandbox;
}

}  // namespace

StatusOr<std::unique_ptr<WorkerProcess>> StartRuntimeWorker(
    const std::string& library, const Limits& limits) {
  ASSIGN_OR_RETURN(ScratchFolder scratch, ScratchFolder::Create());
  RETURN_IF_ERROR(WriteFile(scratch.path() / kIcdFile, library + "\n"));
  EnvironmentChanges environment = EnvironmentIn(scratch.path(), limits);
  Sandbox sandbox = SandboxFor(library, limits);
  // See quick_link.sh. Clang looks in this folder first.
  std::error_code absent;
  if (ProfileOfLibrary(library).runs_linker &&
      fs::exists("/usr/bin/ld", absent))
    environment["COMPILER_PATH"] =
        sandbox.readable.emplace_back(WorkerPath("linker"));
  return WorkerProcess::Start(WorkerPath("clharvest-driver"),
                              std::move(scratch), environment,
                              std::move(sandbox), limits);
}

}  // namespace clharvest
