#include "features/worker/compilation.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <llvm/Support/VirtualFileSystem.h>

#include "base/strings.h"
#include "features/worker/base_header.h"
#include "model/program/build_options.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

// Only Clang's slow header declares these.
constexpr std::string_view kIntelSubGroups = R"cl(
#pragma clang system_header
#define CLH_ANY __attribute__((overloadable))
#define CLH_SHUFFLES(type) \
  type CLH_ANY intel_sub_group_shuffle(type, uint); \
  type CLH_ANY intel_sub_group_shuffle_xor(type, uint); \
  type CLH_ANY intel_sub_group_shuffle_up(type, type, uint); \
  type CLH_ANY intel_sub_group_shuffle_down(type, type, uint);
#define CLH_LANES(n) \
  CLH_SHUFFLES(float##n) CLH_SHUFFLES(int##n) CLH_SHUFFLES(uint##n) \
  uint##n CLH_ANY intel_sub_group_block_read##n(const global uint*); \
  uint##n CLH_ANY intel_sub_group_block_read##n(read_only image2d_t, int2); \
  void CLH_ANY intel_sub_group_block_write##n(global uint*, uint##n); \
  void CLH_ANY intel_sub_group_block_write##n(write_only image2d_t, int2, uint##n);
CLH_LANES() CLH_LANES(2) CLH_LANES(4) CLH_LANES(8)
CLH_SHUFFLES(float16) CLH_SHUFFLES(int16) CLH_SHUFFLES(uint16)
CLH_SHUFFLES(long) CLH_SHUFFLES(ulong) CLH_SHUFFLES(double)
)cl";

std::string FolderOf(const v1::Program& program) {
  return SourceFolder(program, "/@");
}

// The options that change what the source means. The rest are the device's.
bool AffectsParsing(const std::string& option) {
  return option.starts_with("-D") || option.starts_with("-U") ||
         option.starts_with("-cl-std=") || option == "-cl-fast-relaxed-math" ||
         option == "-cl-finite-math-only" ||
         option == "-cl-single-precision-constant" || option == "-w" ||
         option == "-cl-mad-enable" || option == "-cl-no-signed-zeros" ||
         option == "-cl-unsafe-math-optimizations";
}

std::vector<std::string> Arguments(const v1::Program& program,
                                   const std::string& folder) {
  std::vector<std::string> arguments = {
      "-triple", "spir64-unknown-unknown", "-x", "cl", "-cl-std=CL1.2",
      // Built-in declarations parse far faster than opencl-c.h.
      "-finclude-default-header", "-fdeclare-opencl-builtins",
      "-nostdsysteminc", "-nobuiltininc", "-isystem", "/system", "-I", folder,
      // Old corpora convert between pointers and integers freely.
      "-Wno-int-conversion"};
  std::string version = "120";
  const auto options = SplitBuildOptions(program.build_options());
  for (const std::string& option : options.value()) {
    if (AffectsParsing(option)) arguments.push_back(option);
    if (option == "-cl-std=CL2.0") version = "200";
    if (option == "-cl-std=CL3.0") version = "300";
  }
  // A device defines this; Clang does not.
  arguments.insert(arguments.begin(), "-D__OPENCL_VERSION__=" + version);
  if (Mentions(program, "intel_sub_group_"))
    arguments.insert(arguments.end(), {"-include", "/system/intel.h"});
  if (HasPrelude(program)) {
    arguments.insert(arguments.end(),
                     {"-include", folder + "/" + std::string(kPreludePath)});
  }
  arguments.push_back(folder + "/" + std::string(kMainFileName));
  return arguments;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> Files(
    const v1::Program& program, const std::string& folder) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->setCurrentWorkingDirectory("/");
  const auto add = [&](const std::string& name, const std::string& text) {
    files->addFile(folder + "/" + name, 0,
                   llvm::MemoryBuffer::getMemBuffer(text));
  };
  add(std::string(kMainFileName), program.source());
  for (const v1::Header& header : program.headers()) {
    add(header.path(), header.source());
  }
  files->addFile("/system/opencl-c-base.h", 0,
                 llvm::MemoryBuffer::getMemBuffer(OpenClBaseHeader()));
  files->addFile("/system/intel.h", 0,
                 llvm::MemoryBuffer::getMemBuffer(kIntelSubGroups));
  return files;
}

}  // namespace

void Compile(const v1::Program& program, const std::vector<std::string>& more,
             clang::DiagnosticConsumer& log, clang::FrontendAction& action) {
  const std::string folder = FolderOf(program);
  std::vector<std::string> arguments = Arguments(program, folder);
  arguments.insert(arguments.end(), more.begin(), more.end());
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments)
    pointers.push_back(argument.c_str());
  clang::CompilerInstance compiler;
  compiler.createDiagnostics(&log, /*ShouldOwnClient=*/false);
  if (!clang::CompilerInvocation::CreateFromArgs(
          compiler.getInvocation(), pointers, compiler.getDiagnostics())) {
    return;
  }
  // Anew, now that the warning options are known.
  compiler.createDiagnostics(&log, /*ShouldOwnClient=*/false);
  compiler.createFileManager(Files(program, folder));
  compiler.setVerboseOutputStream(llvm::nulls());
  compiler.ExecuteAction(action);
}

std::string WithoutFolder(const std::string& messages,
                          const v1::Program& program) {
  return ReplaceAll(messages, FolderOf(program) + "/", "");
}

}  // namespace clharvest
