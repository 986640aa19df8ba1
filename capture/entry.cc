// The two functions by which an ICD loader takes a layer in.
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "capture/folder.h"
#include "capture/format.h"
#include "capture/layer.h"

#pragma GCC visibility push(default)

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                      void* param_value, size_t* param_value_size_ret) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION ||
      (param_value != nullptr && param_value_size < sizeof kVersion))
    return CL_INVALID_VALUE;
  if (param_value != nullptr)
    std::memcpy(param_value, &kVersion, sizeof kVersion);
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof kVersion;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch,
                   cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  namespace capture = clharvest::capture;
  static cl_icd_dispatch hooks{};
  // A process may have two loaders, and the layer can serve only one.
  if (capture::next.clGetPlatformIDs != nullptr ||
      std::getenv(capture::kFolderVariable) == nullptr)
    return CL_INVALID_OPERATION;
  *num_entries_ret =
      std::min<cl_uint>(num_entries, sizeof hooks / sizeof(void*));
  std::memcpy(&capture::next, target_dispatch,
              *num_entries_ret * sizeof(void*));
  // The layer calls the loader as the process ends, so it must stay loaded.
  if (Dl_info loader;
      dladdr(reinterpret_cast<void*>(capture::next.clGetPlatformIDs),
             &loader) != 0)
    dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  hooks = capture::next;
  capture::HookKernels(hooks);
  capture::HookLaunches(hooks);
  capture::HookMemoryObjects(hooks);
  capture::HookPrograms(hooks);
  capture::HookQueues(hooks);
  // A journal that has only its first line shows that the layer was loaded.
  capture::Quietly([] { capture::Journal(""); });
  *layer_dispatch_ret = &hooks;
  return CL_SUCCESS;
}

#pragma GCC visibility pop
