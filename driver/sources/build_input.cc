#include "driver/sources/build_input.h"

#include <filesystem>
#include <stdexcept>

#include "base/io/scratch_folder.h"
#include "base/strings.h"
#include "model/program/build_options.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// The folder is relative, since runtimes split options at spaces, and is named
// for the program, since some cache builds without looking at headers.
fs::path WriteHeaders(const v1::Program& program) {
  const fs::path root = "headers";
  fs::remove_all(root);
  fs::path folder = root / ProgramDigest(program);
  fs::create_directories(folder);
  for (const v1::Header& header : program.headers()) {
    const Status written = WriteFile(folder / header.path(), header.source());
    if (!written.ok()) throw std::runtime_error(MessageOf(written));
  }
  return folder;
}

}  // namespace

BuildInput PrepareBuild(const v1::Program& program) {
  BuildInput input{.options = "-cl-kernel-arg-info"};
  const auto options = SplitBuildOptions(program.build_options());
  // Runtimes disagree on quoting, and PoCL rejects -U, so such options go into
  // the source. All that follow one go too, since their order matters.
  bool in_source = false;
  for (const std::string& option : options.value()) {
    if (option.starts_with("-U")) {
      in_source = true;
      input.source += "#undef " + option.substr(2) + "\n";
    } else if (option.starts_with("-D") &&
               (in_source || !IsPlainOption(option))) {
      in_source = true;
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

std::vector<std::string> CompilerOptionsOf(const v1::Program& program) {
  std::vector<std::string> options =
      SplitBuildOptions(program.build_options()).value();
  std::erase_if(options, [](const std::string& option) {
    return option.starts_with("-D") || option.starts_with("-U") ||
           option == "-Werror";
  });
  return options;
}

std::string WithStoredPaths(const std::string& text,
                            const std::string& header_folder) {
  if (header_folder.empty()) return text;
  return ReplaceAll(ReplaceAll(text, header_folder + "/", ""), kParentFolder,
                    "..");
}

std::string SizeAssertion(const std::string& type, int64_t bytes) {
  return fmt::format(
      "typedef char clharvest_size_check[sizeof({}) == {} ? 1 : -1];\n", type,
      bytes);
}

}  // namespace clharvest
