#include "driver/worker/program_build.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/io/text_encoding.h"
#include "base/io/unique_fd.h"
#include "base/strings.h"
#include "driver/devices/runtime_profile.h"
#include "driver/sources/build_input.h"
#include "driver/worker/opencl_error.h"
#include "model/launch/image_format.h"
#include "model/launch/scalar_type.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

// Names files as the program does, so that equal errors have equal logs.
std::string WithOwnFileNames(std::string log, const BuildInput& input,
                             const RuntimeProfile& profile) {
  log = WithStoredPaths(log, input.header_folder);
  if (!profile.source_name.empty())
    RE2::GlobalReplace(&log, profile.source_name, std::string(kMainFileName));
  return log;
}

// Returns the log if the build fails.
std::optional<std::string> Compile(const OpenDevice& device,
                                   const std::string& source,
                                   const std::string& options,
                                   cl::Program& program) {
  program = cl::Program(device.context, source);
  cl_device_id id = device.device();
  const cl_int code =
      clBuildProgram(program(), 1, &id, options.c_str(), nullptr, nullptr);
  if (code == CL_SUCCESS) return std::nullopt;
  if (code != CL_BUILD_PROGRAM_FAILURE && code != CL_INVALID_BUILD_OPTIONS &&
      std::ranges::count(ProfileOf(device.description).build_failures, code) ==
          0) {
    throw cl::Error(code, "clBuildProgram");
  }
  std::string log =
      RuntimeText(program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.device));
  if (code == CL_BUILD_PROGRAM_FAILURE && !log.empty()) return log;
  return DescribeError("clBuildProgram", code) + "\n" + log;
}

v1::Argument ReportedArgument(const cl::Kernel& kernel, cl_uint index) {
  v1::Argument argument;
  argument.set_name(RuntimeText(kernel.getArgInfo<CL_KERNEL_ARG_NAME>(index)));
  std::string type =
      RuntimeText(kernel.getArgInfo<CL_KERNEL_ARG_TYPE_NAME>(index));
  const auto space = kernel.getArgInfo<CL_KERNEL_ARG_ADDRESS_QUALIFIER>(index);
  const auto qualifiers =
      kernel.getArgInfo<CL_KERNEL_ARG_TYPE_QUALIFIER>(index);
  if (type.ends_with('*')) {
    type = std::string(Trim(type.substr(0, type.size() - 1)));
    argument.set_kind(space == CL_KERNEL_ARG_ADDRESS_LOCAL ? v1::Argument::LOCAL
                      : space == CL_KERNEL_ARG_ADDRESS_CONSTANT
                          ? v1::Argument::CONSTANT
                          : v1::Argument::GLOBAL);
    argument.set_is_const(argument.kind() != v1::Argument::CONSTANT &&
                          (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0);
  } else if (type.starts_with("image") && type.ends_with("_t")) {
    argument.set_kind(v1::Argument::IMAGE);
    SetImageType(type, argument);
    argument.set_is_const(kernel.getArgInfo<CL_KERNEL_ARG_ACCESS_QUALIFIER>(
                              index) == CL_KERNEL_ARG_ACCESS_READ_ONLY);
  } else if (type == "sampler_t") {
    argument.set_kind(v1::Argument::SAMPLER);
  } else if (space == CL_KERNEL_ARG_ADDRESS_PRIVATE) {
    argument.set_kind(v1::Argument::VALUE);
  }
  argument.set_type_name(type);
  if (const std::optional<VectorType> known = ParseVectorType(type)) {
    argument.set_scalar_type(known->scalar);
    argument.set_lanes(known->lanes);
  }
  return argument;
}

worker::BuiltKernel DescribeKernel(const cl::Kernel& kernel,
                                   const cl::Device& device) {
  worker::BuiltKernel built;

  built.set_max_group_size(static_cast<int64_t>(
      kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device)));
  built.set_local_memory_bytes(static_cast<int64_t>(
      kernel.getWorkGroupInfo<CL_KERNEL_LOCAL_MEM_SIZE>(device)));
  built.set_private_memory_bytes(static_cast<int64_t>(
      kernel.getWorkGroupInfo<CL_KERNEL_PRIVATE_MEM_SIZE>(device)));
  for (const size_t extent :
       kernel.getWorkGroupInfo<CL_KERNEL_COMPILE_WORK_GROUP_SIZE>(device)) {
    if (extent > 0)
      built.add_required_group_shape(static_cast<int64_t>(extent));
  }
  const cl_uint count = kernel.getInfo<CL_KERNEL_NUM_ARGS>();
  built.set_argument_count(static_cast<int>(count));
  v1::Signature& signature = *built.mutable_signature();
  *signature.mutable_required_group_shape() = built.required_group_shape();
  try {
    for (cl_uint i = 0; i < count; ++i) {
      *signature.add_arguments() = ReportedArgument(kernel, i);
    }
  } catch (const cl::Error& error) {
    if (error.err() != CL_KERNEL_ARG_INFO_NOT_AVAILABLE) throw;
    built.clear_signature();
  }
  return built;
}

// A runtime's header may rename its built-ins by macro, and with them any
// kernel that has the name of one.
std::string SourceName(const std::string& runtime_name,
                       const v1::Program& program, const std::string& prefix) {
  return runtime_name.starts_with(prefix) && !Mentions(program, runtime_name)
             ? runtime_name.substr(prefix.size())
             : runtime_name;
}

// Takes what is written to stderr for as long as it lives. Oclgrind says only
// there why it cannot make a kernel.
class CapturedErrors {
 public:
  CapturedErrors() { dup2(captured_.get(), STDERR_FILENO); }
  CapturedErrors(const CapturedErrors&) = delete;
  CapturedErrors& operator=(const CapturedErrors&) = delete;
  ~CapturedErrors() { dup2(usual_.get(), STDERR_FILENO); }

  std::string text() const {
    std::string start(4096, '\0');
    const ssize_t bytes = pread(captured_.get(), start.data(), start.size(), 0);
    start.resize(static_cast<size_t>(std::max<ssize_t>(bytes, 0)));
    return ToValidUtf8(start);
  }

 private:
  UniqueFd usual_{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
  UniqueFd captured_{memfd_create("stderr", MFD_CLOEXEC)};
};

int64_t CountRefusedKernels(const worker::BuildReport& report) {
  return std::count_if(report.kernels().begin(), report.kernels().end(),
                       [](const worker::BuiltKernel& kernel) {
                         return !kernel.opencl_error().empty();
                       });
}

// One at a time, since a runtime may be unable to make some and not others.
void DescribeKernels(const OpenDevice& device, const v1::Program& source,
                     const cl::Program& program, worker::BuildReport& report) {
  if (program.getInfo<CL_PROGRAM_NUM_KERNELS>() == 0) return;
  const std::string names =
      RuntimeText(program.getInfo<CL_PROGRAM_KERNEL_NAMES>());
  for (const std::string_view part : Split(names, ';')) {
    const std::string name(Trim(part));
    if (name.empty()) continue;
    worker::BuiltKernel& built = *report.add_kernels();
    const CapturedErrors errors;
    try {
      built = DescribeKernel(cl::Kernel(program, name.c_str()), device.device);
    } catch (const cl::Error& error) {
      if (error.err() == CL_OUT_OF_RESOURCES ||
          error.err() == CL_OUT_OF_HOST_MEMORY)
        throw;
      built.set_opencl_error(std::string(
          Trim(DescribeError(error.what(), error.err()) + errors.text())));
    }
    built.set_runtime_name(name);
    built.set_name(
        SourceName(name, source, ProfileOf(device.description).kernel_prefix));
  }
}

}  // namespace

worker::BuildReport Build(const OpenDevice& device,
                          const worker::BuildRequest& request,
                          cl::Program& program) {
  const RuntimeProfile& profile = ProfileOf(device.description);
  const BuildInput input = PrepareBuild(request.program());
  const auto compile = [&](const std::string& assertions, cl::Program& into) {
    return Compile(device, input.source + assertions, input.options, into);
  };
  std::string assertions;
  for (const auto& [type, bytes] : request.type_sizes()) {
    assertions += SizeAssertion(type, bytes);
  }
  worker::BuildReport report;
  std::optional<std::string> log = compile(assertions, program);
  if (log && !assertions.empty()) {
    log = compile("", program);
    for (const auto& [type, bytes] : request.type_sizes()) {
      cl::Program probe;
      if (!log && compile(SizeAssertion(type, bytes), probe))
        report.add_differing_types(type);
    }
  }
  if (log) {
    report.set_log(BoundedLog(Trim(WithOwnFileNames(*log, input, profile)),
                              request.max_log_bytes()));
    return report;
  }
  report.set_built(true);
  DescribeKernels(device, request.program(), program, report);
  if (!profile.may_need_plain_build || CountRefusedKernels(report) == 0)
    return report;
  cl::Program plain;
  worker::BuildReport again = report;
  again.clear_kernels();
  if (Compile(device, input.source, input.options + " -cl-opt-disable", plain))
    return report;
  DescribeKernels(device, request.program(), plain, again);
  if (CountRefusedKernels(again) >= CountRefusedKernels(report)) return report;
  again.set_note(fmt::format(
      "the program was built with -cl-opt-disable, since {} cannot run its "
      "optimised form",
      device.description.platform_name()));
  program = plain;
  return again;
}

}  // namespace clharvest
