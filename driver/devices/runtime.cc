#include "driver/devices/runtime.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/strings.h"
#include "driver/devices/runtime_profile.h"
#include "driver/devices/runtime_variables.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kOclgrindLibrary = "liboclgrind-rt-icd.so";
// A folder is the one form of $OCL_ICD_VENDORS that every loader takes.
constexpr const char* kVendorsFolder = "vendors/";

std::string Variable(const char* name, const std::string& fallback) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? fallback : value;
}

std::string LibraryIn(const fs::path& icd_file) {
  std::string line;
  std::ifstream file(icd_file);
  std::getline(file, line);
  return std::string(Trim(line));
}

// $OCL_ICD_VENDORS may be a folder, one .icd file or a library.
std::vector<std::string> RegisteredLibraries() {
  const fs::path usual = Variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const fs::path vendors = Variable("OCL_ICD_VENDORS", usual);
  std::error_code error;
  if (vendors.extension() == ".icd") {
    return {LibraryIn(fs::exists(vendors, error) ? vendors : usual / vendors)};
  }
  if (!fs::is_directory(vendors, error)) {
    if (vendors == usual) return {};
    return {vendors};
  }
  std::vector<fs::path> files;
  for (fs::directory_iterator entry(vendors, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (entry->path().extension() == ".icd") files.push_back(*entry);
  }
  std::ranges::sort(files);
  std::vector<std::string> libraries(files.size());
  std::ranges::transform(files, libraries.begin(), LibraryIn);
  return libraries;
}

std::string FindOclgrind() {
  if (const char* chosen = std::getenv("CLHARVEST_OCLGRIND")) return chosen;
  for (const fs::path folder :
       {"/usr/lib/oclgrind", "/usr/local/lib", "/usr/lib", "/usr/lib64"}) {
    std::error_code ignored;
    if (fs::exists(folder / kOclgrindLibrary, ignored)) {
      return folder / kOclgrindLibrary;
    }
  }
  return "";
}

// A runtime may load another, so each worker gets what any of them needs.
EnvironmentChanges EnvironmentIn(const fs::path& folder, const Limits& limits) {
  EnvironmentChanges changes = {{"OCL_ICD_VENDORS", folder / kVendorsFolder},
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
  Sandbox sandbox{.data_bytes = limits.worker_bytes + 6 * limits.launch_bytes};
  for (const RuntimeProfile& profile : RuntimeProfiles()) {
    std::ranges::copy(profile.device_nodes,
                      std::back_inserter(sandbox.devices));
    std::ranges::copy(profile.writable, std::back_inserter(sandbox.writable));
  }
  if (library.starts_with('/')) sandbox.readable.push_back(library);
  return sandbox;
}

}  // namespace

std::vector<std::string> FindRuntimes() {
  std::vector<std::string> libraries;
  const auto add = [&](std::string_view name) {
    // Workers have another working folder. A bare name is for dlopen to find.
    std::error_code ignored;
    const std::string library = name.find('/') == std::string_view::npos
                                    ? std::string(name)
                                    : fs::absolute(name, ignored).string();
    if (!library.empty() && std::ranges::count(libraries, library) == 0) {
      libraries.push_back(library);
    }
  };
  const std::string listed = Variable("OCL_ICD_FILENAMES", "");
  std::ranges::for_each(Split(listed, ':'), add);
  std::ranges::for_each(RegisteredLibraries(), add);
  if (std::ranges::none_of(libraries, [](const std::string& library) {
        return library.ends_with(kOclgrindLibrary);
      })) {
    add(FindOclgrind());
  }
  return libraries;
}

StatusOr<std::unique_ptr<WorkerProcess>> StartRuntimeWorker(
    const std::string& library, const Limits& limits) {
  ASSIGN_OR_RETURN(ScratchFolder scratch, ScratchFolder::Create());
  RETURN_IF_ERROR(WriteFile(scratch.path() / kVendorsFolder / "runtime.icd",
                            library + "\n"));
  const EnvironmentChanges environment = EnvironmentIn(scratch.path(), limits);
  return WorkerProcess::Start(WorkerPath("clharvest-driver"),
                              std::move(scratch), environment,
                              SandboxFor(library, limits), limits);
}

}  // namespace clharvest
