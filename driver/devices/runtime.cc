#include "driver/devices/runtime.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/strings.h"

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

// What we set for a worker with this folder, whatever the user has set.
EnvironmentChanges OwnSettings(const fs::path& folder) {
  // Caches are the worker's own: one that a killed worker left half written
  // would make later builds fail.
  return {{"OCL_ICD_VENDORS", folder / kVendorsFolder},
          {"OCL_ICD_FILENAMES", std::nullopt},
          // Past its limit, Oclgrind would keep quiet about giving up too.
          {"OCLGRIND_MAX_ERRORS", "2000000000"},
          {"OCLGRIND_LOG", std::nullopt},
          {"POCL_CACHE_DIR", kPoclCacheFolder},
          {"CUDA_CACHE_PATH", folder / "cache"}};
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
  const EnvironmentChanges environment = OwnSettings(scratch.path());
  // On a CPU the device's buffers are on the heap too, beside our own copies.
  Sandbox sandbox{.with_devices = true,
                  .data_bytes = limits.worker_bytes + 6 * limits.launch_bytes};
  if (library.starts_with('/')) sandbox.readable.push_back(library);
  return WorkerProcess::Start(WorkerPath("clharvest-driver"),
                              std::move(scratch), environment, sandbox, limits);
}

std::map<std::string, std::string> RuntimeWorkerVariables(
    const Limits& limits) {
  std::map<std::string, std::string> variables =
      RuntimeVariables(limits.allowed);
  for (const auto& [name, value] : OwnSettings("")) variables.erase(name);
  return variables;
}

}  // namespace clharvest
