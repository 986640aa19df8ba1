#include "driver/devices/runtime_search.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "base/process/worker_process.h"
#include "base/strings.h"
#include "driver/devices/runtime_profile.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSimulatorLibrary = "liboclgrind-rt-icd.so";

std::string Variable(const char* name, const std::string& fallback = "") {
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

// Workers have another working folder, so every path is made absolute.
std::string Absolute(std::string_view path) {
  std::error_code ignored;
  return fs::absolute(path, ignored);
}

std::vector<std::string> LibraryPath() {
  const std::string listed = Variable("LD_LIBRARY_PATH");
  std::vector<std::string> folders;
  for (const std::string_view folder : Split(listed, ':')) {
    if (!folder.empty()) folders.push_back(Absolute(folder));
  }
  return folders;
}

// Returns an empty string if no folder has the file.
std::string FirstWith(const std::vector<std::string>& folders,
                      const std::string& name) {
  for (const fs::path folder : folders) {
    std::error_code ignored;
    if (fs::exists(folder / name, ignored)) return folder / name;
  }
  return "";
}

// The cache holds each library's path as a C string.
bool IsKnownToLinker(const std::string& name) {
  std::ostringstream cache;
  cache << std::ifstream("/etc/ld.so.cache").rdbuf();
  return cache.view().find("/" + name + '\0') != std::string_view::npos;
}

std::string FindUnregistered(const RuntimeProfile& profile, bool in_system) {
  std::string path = FirstWith(LibraryPath(), profile.library);
  if (!path.empty() || !in_system) return path;
  return IsKnownToLinker(profile.library)
             ? profile.library
             : FirstWith(profile.folders, profile.library);
}

std::string FindSimulator() {
  if (const char* chosen = std::getenv("CLHARVEST_OCLGRIND")) return chosen;
  std::vector<std::string> folders =
      ProfileOfLibrary(kSimulatorLibrary).folders;
  // The relocatable add-on has it here.
  folders.insert(folders.begin(),
                 WorkerPath("../../lib/clharvest").lexically_normal());
  return FirstWith(folders, kSimulatorLibrary);
}

std::string WithoutWildcards(std::string path) {
  RE2::GlobalReplace(&path, R"([*?[\\])", R"(\\\0)");
  return path;
}

}  // namespace

std::vector<FoundRuntime> FindRuntimes() {
  std::vector<FoundRuntime> found;
  std::set<const RuntimeProfile*> kinds;
  const auto add = [&](std::string_view name, bool is_registered) {
    if (name.empty()) return;
    std::string library = name.find('/') == std::string_view::npos
                              ? FirstWith(LibraryPath(), std::string(name))
                              : Absolute(name);
    if (library.empty()) library = name;
    kinds.insert(&ProfileOfLibrary(library));
    if (std::ranges::count(found, library, &FoundRuntime::library) == 0)
      found.push_back({library, is_registered});
  };
  const std::string listed = Variable("OCL_ICD_FILENAMES");
  for (const std::string_view name : Split(listed, ':')) add(name, true);
  for (const std::string& name : RegisteredLibraries()) add(name, true);

  const bool is_chosen = !Variable("OCL_ICD_VENDORS").empty();
  const bool searches = !is_chosen || found.empty();
  const RuntimeProfile* simulator = &ProfileOfLibrary(kSimulatorLibrary);
  for (const RuntimeProfile& profile : RuntimeProfiles()) {
    if (searches && !profile.library.empty() && &profile != simulator &&
        !kinds.contains(&profile))
      add(FindUnregistered(profile, !is_chosen), false);
  }
  if (!kinds.contains(simulator)) add(FindSimulator(), true);
  return found;
}

std::vector<std::string> FilesOfRuntime(const std::string& library) {
  std::set<std::string> patterns;
  const auto add = [&](const fs::path& folder, const std::string& pattern) {
    if (!IsReadableByWorkers(folder, {}))
      patterns.insert(WithoutWildcards(folder) + "/" + pattern);
  };
  for (const std::string& folder : LibraryPath()) add(folder, "*.so*");
  std::vector<std::string> files;
  if (library.starts_with('/')) {
    files.push_back(library);
    std::error_code ignored;
    for (const fs::path& path :
         {fs::path(library), fs::weakly_canonical(library, ignored)}) {
      add(path.parent_path(), "*.so*");
      for (const std::string& own : ProfileOfLibrary(library).own_files)
        add(path.parent_path(), own);
    }
  }
  const RE2 is_library(R"(.*\.so(\.\d[.\w]*)?)");
  for (const std::string& pattern : patterns) {
    for (std::string& path : MatchingPaths(pattern)) {
      // The wildcard also fits such names as "notes.source".
      if (!pattern.ends_with(".so*") || RE2::FullMatch(path, is_library))
        files.push_back(std::move(path));
    }
  }
  return files;
}

}  // namespace clharvest
