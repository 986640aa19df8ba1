#include "driver/checker/program/compilation.h"

#include <cstdlib>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "driver/checker/oclgrind.h"
#include "driver/checker/program/newer_builtins.h"
#include "model/program/build_options.h"

namespace clharvest {
namespace {

// Oclgrind's precompiled header has only its own extensions. Without it, a
// build takes several times as long.
constexpr const char* kNoPrecompiledHeader = "OCLGRIND_DISABLE_PCH";

// Every feature but the generic address space, and those that need it.
constexpr const char* kAs30 =
    " -cl-std=CL3.0 "
    "-cl-ext=+all,-__opencl_c_generic_address_space,-__opencl_c_pipes,-__"
    "opencl_c_device_enqueue";
constexpr const char* kAs20 = " -cl-std=CL2.0 -cl-ext=+all";

// Only those that change what the source says. Oclgrind refuses some others.
std::string OptionsFor(const BuildInput& input) {
  std::vector<std::string> kept = {"-O0", "-w"};
  const auto options = SplitBuildOptions(input.options);
  for (const std::string& option : options.value()) {
    if (option.starts_with("-D") || option.starts_with("-U") ||
        option.starts_with("-I") || option.starts_with("-cl-std=CL1.")) {
      kept.push_back(option);
    }
  }
  return JoinBuildOptions(kept);
}

// Without the place, which names a file of Oclgrind's.
std::string BareError(const std::string& log) {
  const std::string_view line = FirstErrorLine(log);
  const size_t start = line.find("error: ");
  return ToValidUtf8(start == std::string_view::npos ? line
                                                     : line.substr(start));
}

StatusOr<std::string> CompileWith(const std::string& source,
                                  const std::string& options) {
  const oclgrind::Context context;
  oclgrind::Program program(&context, source);
  if (!program.build(oclgrind::Program::BUILD, options.c_str()))
    return Unavailable("Oclgrind cannot build the program: {}",
                       BareError(program.getBuildLog()));
  std::string bitcode(program.getBinarySize(), '\0');
  program.getBinary(reinterpret_cast<unsigned char*>(bitcode.data()));
  return bitcode;
}

}  // namespace

StatusOr<std::string> CompileToBitcode(const BuildInput& input) {
  const std::string options = OptionsFor(input);
  unsetenv(kNoPrecompiledHeader);
  StatusOr<std::string> bitcode = CompileWith(input.source, options);
  // Oclgrind declares these, and cannot run them.
  if (bitcode.ok() &&
      bitcode->find("intel_sub_group_block_") != std::string::npos)
    bitcode = Unavailable("it needs the newer built-ins");
  setenv(kNoPrecompiledHeader, "1", 1);
  for (const char* newer : {kAs30, kAs20}) {
    if (!bitcode.ok())
      bitcode =
          CompileWith(std::string(NewerBuiltins()) + "#line 1\n" + input.source,
                      options + newer);
  }
  return bitcode;
}

}  // namespace clharvest
