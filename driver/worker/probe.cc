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

worker::ProbeReply Probe(const OpenDevice& device,
                         const worker::ProbeRequest& request) {
  const cl::Program program(device.context,
                            request.macros().empty()
                                ? request.source()
                                : SourceThatWrites(request.macros()));
  cl_device_id id = device.device();
  worker::ProbeReply reply;
  reply.set_built(clBuildProgram(program(), 1, &id,
                                 request.build_options().c_str(), nullptr,
                                 nullptr) == CL_SUCCESS);
  if (!reply.built() || request.macros().empty()) return reply;
  std::string text(kAnswerBytes, '\0');
  const cl::Buffer out(device.context, CL_MEM_COPY_HOST_PTR, text.size(),
                       text.data());
  cl::Kernel kernel(program, "probe");
  kernel.setArg(0, out);
  device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1));
  device.queue.enqueueReadBuffer(out, CL_TRUE, 0, text.size(), text.data());
  const std::string answers = RuntimeText(text);
  for (const std::string_view line : Split(answers, '\n')) {
    if (reply.macros_size() == request.macros_size() || line.empty()) break;
    const std::string& name = request.macros(reply.macros_size());
    v1::Macro& macro = *reply.add_macros();
    macro.set_name(name);
    if (line.starts_with('=')) macro.set_value(std::string(line.substr(1)));
  }
  return reply;
}

}  // namespace clharvest
