#include "driver/build_input.h"

#include <filesystem>
#include <stdexcept>

#include "base/build_options.h"
#include "base/include_scanner.h"
#include "base/program.h"
#include "base/scratch_folder.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// `#include "a/../b.h"` needs a folder `a`, though no header lies in it.
void MakeFoldersOnTheWay(const std::string& text, const fs::path& from,
                         const fs::path& root) {
  if (text.find("/../") == std::string::npos) return;
  for (const Include& include : ScanIncludes(text).includes) {
    fs::path folder = from;
    for (const fs::path& part : fs::path(include.name).parent_path()) {
      folder = (folder / part).lexically_normal();
      if (!folder.native().starts_with(root.native() + "/")) break;
      std::error_code ignored;  // The compiler then says what it cannot find.
      fs::create_directory(folder, ignored);
    }
  }
}

// The folder is relative, since runtimes split options at spaces, and is named
// for the program, since some cache builds without looking at headers.
fs::path WriteHeaders(const v1::Program& program) {
  const fs::path root = "headers";
  fs::remove_all(root);
  fs::path folder = SourceFolder(program, root / ProgramDigest(program));
  fs::create_directories(folder);
  for (const v1::Header& header : program.headers()) {
    const Status written =
        WriteFile((folder / header.path()).lexically_normal(), header.source());
    if (!written.ok()) throw std::runtime_error(MessageOf(written));
  }
  MakeFoldersOnTheWay(program.source(), folder, root);
  for (const v1::Header& header : program.headers()) {
    MakeFoldersOnTheWay(
        header.source(),
        (folder / header.path()).parent_path().lexically_normal(), root);
  }
  return folder;
}

}  // namespace

BuildInput PrepareBuild(const v1::Program& program) {
  BuildInput input{.options = "-cl-kernel-arg-info"};
  const auto options = SplitBuildOptions(program.build_options());
  for (const std::string& option : options.value()) {
    // Runtimes disagree on quoting, so such a macro goes into the source.
    if (option.starts_with("-D") && !IsPlainOption(option)) {
      input.source += AsDefineDirective(option);
    } else {
      input.options += " " + JoinBuildOptions({option});
    }
  }
  if (!program.headers().empty()) {
    input.header_folder = WriteHeaders(program);
    input.options += " -I " + input.header_folder;
  }
  input.source += PreludeDirective(program);
  if (!input.source.empty()) input.source += "#line 1\n";
  input.source += program.source() + "\n\n";
  return input;
}

std::string SizeAssertion(const std::string& type, int64_t bytes) {
  return fmt::format(
      "typedef char clharvest_size_check[sizeof({}) == {} ? 1 : -1];\n", type,
      bytes);
}

}  // namespace clharvest
