#include "driver/worker/probe.h"

#include <fmt/core.h>

#include "base/strings.h"

namespace clharvest {
namespace {

// What every device takes as one constant.
constexpr size_t kAnswerBytes = 64 << 10;

// The kernel writes a line for each macro: "-" if it is not defined, and
// otherwise
// "=" and its expansion.
std::string SourceThatWrites(
    const google::protobuf::RepeatedPtrField<std::string>& macros) {
  std::string lines;
  for (const std::string& name : macros)
    lines += fmt::format(
        "#ifdef {0}\n\"=\" EXPANDED({0}) \"\\n\"\n#else\n\"-\\n\"\n#endif\n",
        name);
  return fmt::format(
      "#define QUOTED(text) #text\n#define EXPANDED(name) QUOTED(name)\n"
      "constant char answers[] =\n{};\n"
      "kernel void probe(global char* out) {{\n"
      "  for (uint i = 0; i < sizeof answers && i < {}; ++i) out[i] = "
      "answers[i];\n}}\n",
      lines, kAnswerBytes);
}

}  // namespace

Probe::Probe(const OpenDevice& device, worker::ProbeRequest request)
    : device_(device),
      request_(std::move(request)),
      program_(device.context, request_.macros().empty()
                                   ? request_.source()
                                   : SourceThatWrites(request_.macros())) {
  cl_device_id id = device.device();
  built_ = clBuildProgram(program_(), 1, &id, request_.build_options().c_str(),
                          nullptr, nullptr) == CL_SUCCESS;
}

worker::ProbeReply Probe::ReadMacros() const {
  worker::ProbeReply reply;
  reply.set_built(built_);
  std::string text(kAnswerBytes, '\0');
  const cl::Buffer out(device_.context, CL_MEM_COPY_HOST_PTR, text.size(),
                       text.data());
  cl::Kernel kernel(program_, "probe");
  kernel.setArg(0, out);
  device_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1));
  device_.queue.enqueueReadBuffer(out, CL_TRUE, 0, text.size(), text.data());
  const std::string answers = RuntimeText(text);
  for (const std::string_view line : Split(answers, '\n')) {
    if (reply.macros_size() == request_.macros_size() || line.empty()) break;
    const std::string& name = request_.macros(reply.macros_size());
    v1::Macro& macro = *reply.add_macros();
    macro.set_name(name);
    if (line.starts_with('=')) macro.set_value(std::string(line.substr(1)));
  }
  return reply;
}

}  // namespace clharvest
