#include "capture/kernels.h"

#include <cstring>

#include "capture/memory_objects.h"

namespace clharvest::capture {
namespace {

using Kernels = HandleTable<cl_kernel, KnownKernel>;

std::shared_ptr<KnownKernel> DescribeKernel(cl_kernel kernel) {
  const auto query = next.clGetKernelInfo;
  const size_t arguments =
      TheChoice().bytes == 0
          ? 0
          : InfoOf<cl_uint>(query, kernel, CL_KERNEL_NUM_ARGS);
  return std::make_shared<KnownKernel>(KnownKernel{
      FunctionOf(InfoOf<cl_program>(query, kernel, CL_KERNEL_PROGRAM),
                 TextOf(query, kernel, CL_KERNEL_FUNCTION_NAME)),
      std::vector<KernelArgument>(arguments)});
}

cl_kernel AddKernel(cl_kernel kernel) {
  if (kernel != nullptr)
    Quietly([&] { PerProcess<Kernels>().Add(kernel, DescribeKernel(kernel)); });
  return kernel;
}

cl_int CreateKernelsInProgram(cl_program program, cl_uint room,
                              cl_kernel* kernels, cl_uint* count) {
  cl_uint made = 0;
  const cl_int error =
      next.clCreateKernelsInProgram(program, room, kernels, &made);
  if (error != CL_SUCCESS) return error;
  if (count != nullptr) *count = made;
  for (cl_uint i = 0; kernels != nullptr && i < made; ++i)
    AddKernel(kernels[i]);
  return error;
}

cl_kernel CloneKernel(cl_kernel source, cl_int* error) {
  cl_kernel clone = next.clCloneKernel(source, error);
  if (clone != nullptr)
    Quietly([&] {
      PerProcess<Kernels>().Add(
          clone, std::make_shared<KnownKernel>(*KernelOf(source)));
    });
  return clone;
}

KernelArgument::Kind KindOfArgument(size_t size, const void* value) {
  if (value == nullptr) return KernelArgument::kOnlySize;
  void* handle = nullptr;
  if (size != sizeof handle) return KernelArgument::kValue;
  std::memcpy(&handle, value, size);
  if (PerProcess<MemoryObjects>().Find(static_cast<cl_mem>(handle)))
    return KernelArgument::kMemory;
  return PerProcess<Samplers>().Find(static_cast<cl_sampler>(handle))
             ? KernelArgument::kSampler
             : KernelArgument::kValue;
}

// `error` is what the runtime made of the call that set the argument.
template <typename Describe>
cl_int NoteArgument(cl_int error, cl_kernel kernel, cl_uint index,
                    const Describe& describe) {
  Quietly([&] {
    if (error == CL_SUCCESS && TheChoice().bytes > 0)
      KernelOf(kernel)->arguments.at(index) = describe();
  });
  return error;
}

cl_int SetKernelArg(cl_kernel kernel, cl_uint index, size_t size,
                    const void* value) {
  return NoteArgument(
      next.clSetKernelArg(kernel, index, size, value), kernel, index, [&] {
        return KernelArgument{
            KindOfArgument(size, value), size,
            value == nullptr
                ? ""
                : std::string(static_cast<const char*>(value), size)};
      });
}

cl_int SetKernelArgSvmPointer(cl_kernel kernel, cl_uint index,
                              const void* pointer) {
  return NoteArgument(next.clSetKernelArgSVMPointer(kernel, index, pointer),
                      kernel, index, [&] {
                        return KernelArgument{pointer == nullptr
                                                  ? KernelArgument::kOnlySize
                                                  : KernelArgument::kSvmPointer,
                                              sizeof pointer};
                      });
}

cl_int SetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info name,
                         size_t size, const void* value) {
  const cl_int error = next.clSetKernelExecInfo(kernel, name, size, value);
  if (error == CL_SUCCESS && name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
    Quietly([&] { KernelOf(kernel)->reaches_svm = size > 0; });
  return error;
}

}  // namespace

std::shared_ptr<KnownKernel> KernelOf(cl_kernel kernel) {
  const std::shared_ptr<KnownKernel> known = PerProcess<Kernels>().Find(kernel);
  return known == nullptr ? DescribeKernel(kernel) : known;
}

void HookKernels(cl_icd_dispatch& hooks) {
  hooks.clCreateKernel = [](auto... given) {
    return AddKernel(next.clCreateKernel(given...));
  };
  hooks.clCreateKernelsInProgram = CreateKernelsInProgram;
  hooks.clCloneKernel = CloneKernel;
  hooks.clSetKernelArg = SetKernelArg;
  hooks.clSetKernelArgSVMPointer = SetKernelArgSvmPointer;
  hooks.clSetKernelExecInfo = SetKernelExecInfo;
  hooks.clRetainKernel =
      CountReference<Kernels, &cl_icd_dispatch::clRetainKernel, 1>;
  hooks.clReleaseKernel =
      CountReference<Kernels, &cl_icd_dispatch::clReleaseKernel, -1>;
}

}  // namespace clharvest::capture
