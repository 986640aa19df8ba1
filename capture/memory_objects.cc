#include "capture/memory_objects.h"

#include <vector>

#include "capture/folder.h"
#include "capture/queues.h"

namespace clharvest::capture {
namespace {

cl_mem AddMemory(cl_mem memory) {
  if (memory == nullptr) return memory;
  Quietly([&] {
    PerProcess<MemoryObjects>().Add(memory, std::make_shared<std::monostate>());
    const auto query = next.clGetMemObjectInfo;
    // A sub-buffer adds no memory.
    if (InfoOf<cl_mem>(query, memory, CL_MEM_ASSOCIATED_MEMOBJECT) != nullptr)
      return;
    std::vector<int> devices;
    for (cl_device_id device : ListOf<std::vector<cl_device_id>>(
             next.clGetContextInfo,
             InfoOf<cl_context>(query, memory, CL_MEM_CONTEXT),
             CL_CONTEXT_DEVICES))
      devices.push_back(NumberOfDevice(device));
    JournalEntry(
        {{"type", "buffer"},
         {"devices", devices},
         {"bytes", InfoOf<size_t>(query, memory, CL_MEM_SIZE)},
         {"flags", InfoOf<cl_mem_flags>(query, memory, CL_MEM_FLAGS)}});
  });
  return memory;
}

cl_sampler AddSampler(cl_sampler sampler) {
  Quietly([&] {
    PerProcess<Samplers>().Add(sampler, std::make_shared<std::monostate>());
  });
  return sampler;
}

template <auto... kFunctions>
void HookMakersOfMemory(cl_icd_dispatch& hooks) {
  ((hooks.*kFunctions =
        [](auto... given) { return AddMemory((next.*kFunctions)(given...)); }),
   ...);
}

}  // namespace

void HookMemoryObjects(cl_icd_dispatch& hooks) {
  using Table = cl_icd_dispatch;
  HookMakersOfMemory<
      &Table::clCreateBuffer, &Table::clCreateBufferWithProperties,
      &Table::clCreateSubBuffer, &Table::clCreateImage,
      &Table::clCreateImageWithProperties, &Table::clCreateImage2D,
      &Table::clCreateImage3D, &Table::clCreatePipe,
      &Table::clCreateFromGLBuffer, &Table::clCreateFromGLTexture,
      &Table::clCreateFromGLTexture2D, &Table::clCreateFromGLTexture3D,
      &Table::clCreateFromGLRenderbuffer>(hooks);
  hooks.clRetainMemObject =
      CountReference<MemoryObjects, &Table::clRetainMemObject, 1>;
  hooks.clReleaseMemObject =
      CountReference<MemoryObjects, &Table::clReleaseMemObject, -1>;
  hooks.clCreateSampler = [](auto... given) {
    return AddSampler(next.clCreateSampler(given...));
  };
  hooks.clCreateSamplerWithProperties = [](auto... given) {
    return AddSampler(next.clCreateSamplerWithProperties(given...));
  };
  hooks.clRetainSampler = CountReference<Samplers, &Table::clRetainSampler, 1>;
  hooks.clReleaseSampler =
      CountReference<Samplers, &Table::clReleaseSampler, -1>;
}

}  // namespace clharvest::capture
