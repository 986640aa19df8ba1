#include "cli/capture/layer_environment.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

#include "base/io/byte_stream.h"
#include "base/process/worker_process.h"
#include "capture/format.h"

namespace clharvest {
namespace {

constexpr const char* kLoaderName = "libOpenCL.so.1";
constexpr const char* kLayersVariable = "OPENCL_LAYERS";
// Far above the size of any ICD loader.
constexpr int64_t kLargestLoader = 64 << 20;

// Loaders have no way to be asked, but one that has layers names their
// variable.
bool UsualLoaderHasLayers() {
  void* loader = dlopen(kLoaderName, RTLD_LAZY);
  const link_map* loaded = nullptr;
  if (loader == nullptr || dlinfo(loader, RTLD_DI_LINKMAP, &loaded) != 0)
    return false;
  StatusOr<ByteStream> file = ByteStream::OpenFile(loaded->l_name);
  return file.ok() &&
         file->ReadAll(kLargestLoader).value_or("").find(kLayersVariable) !=
             std::string::npos;
}

std::string InFrontOf(const char* variable, const std::string& first) {
  const char* rest = std::getenv(variable);
  return rest == nullptr || *rest == '\0' ? first : first + ":" + rest;
}

}  // namespace

std::filesystem::path LoaderWithLayers() {
  // The relocatable archive has its own.
  const std::filesystem::path own =
      (WorkerPath("../../lib/clharvest/loader") / kLoaderName)
          .lexically_normal();
  return std::filesystem::exists(own)
             ? own
             : std::filesystem::path(CLHARVEST_LOADER_FOLDER) / kLoaderName;
}

StatusOr<EnvironmentChanges> LayerEnvironment(
    const std::filesystem::path& folder, const std::string& choice,
    const std::filesystem::path& scratch) {
  const std::filesystem::path layer = WorkerPath("libclharvest-capture.so");
  if (!std::filesystem::exists(layer))
    return FailedPrecondition("the capture layer {} is not installed",
                              layer.string());
  EnvironmentChanges environment = {
      {kLayersVariable, InFrontOf(kLayersVariable, layer)},
      {capture::kFolderVariable, folder},
      {capture::kChoiceVariable, choice},
      // A program that comes from one of these caches has no source.
      {"PYOPENCL_NO_CACHE", "1"},
      {"OPENCV_OPENCL_CACHE_ENABLE", "0"},
      {"VIENNACL_CACHE_PATH", std::nullopt}};
  if (UsualLoaderHasLayers()) return environment;
  for (const char* name : {kLoaderName, "libOpenCL.so"})
    std::filesystem::create_symlink(LoaderWithLayers(), scratch / name);
  environment["LD_LIBRARY_PATH"] = InFrontOf("LD_LIBRARY_PATH", scratch);
  return environment;
}

}  // namespace clharvest
