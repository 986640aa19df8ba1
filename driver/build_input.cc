#include "driver/build_input.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "base/build_options.h"
#include "base/include_scanner.h"
#include "base/program.h"
#include "base/scratch_folder.h"
#include "base/strings.h"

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

// Whether `name`, if a file of the program includes it, could be any but its
// own.
bool LeadsOutside(const std::string& name, const v1::Program& program) {
  if (name.starts_with('/')) return true;
  if (name.find("..") == std::string::npos) return false;
  const auto& headers = program.headers();
  std::vector<fs::path> folders = {""};
  for (const v1::Header& header : headers)
    folders.push_back(fs::path(header.path()).parent_path());
  return std::ranges::none_of(folders, [&](const fs::path& folder) {
    const std::string path = (folder / name).lexically_normal();
    return !path.starts_with("..") ||
           std::any_of(
               headers.begin(), headers.end(),
               [&](const v1::Header& header) { return header.path() == path; });
  });
}

// A compiler must read the system's files, and so could quote them. Such names
// become ones that it does not find, so a line that is not active does no harm.
v1::Program WithoutOutsideIncludes(v1::Program program) {
  std::vector texts = {program.mutable_source()};
  for (v1::Header& header : *program.mutable_headers())
    texts.push_back(header.mutable_source());
  std::vector<std::string> options =
      SplitBuildOptions(program.build_options()).value();
  std::string all;
  for (const std::string* text : texts) all += *text + "\n";
  for (std::string& option : options) {
    if (option.starts_with("-D")) all += AsDefineDirective(option);
    texts.push_back(&option);
  }
  IncludeScan scan = ScanIncludes(all);
  if (scan.has_computed_include)
    scan.includes.insert(scan.includes.end(), scan.macro_values.begin(),
                         scan.macro_values.end());
  for (const Include& include : scan.includes) {
    if (!LeadsOutside(include.name, program)) continue;
    const std::string harmless =
        "outside-the-submission:" +
        ReplaceAll(ReplaceAll(include.name, "..", "up"), "/", ":");
    for (std::string* text : texts) {
      if (text->find('\n') != std::string::npos) *text = WithLinesJoined(*text);
      for (const std::string ends : {"\"\"", "<>", "()"})
        *text = ReplaceAll(*text, ends[0] + include.name + ends[1],
                           ends[0] + harmless + ends[1]);
    }
  }
  program.set_build_options(JoinBuildOptions(options));
  return program;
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

BuildInput PrepareBuild(const v1::Program& given) {
  const v1::Program program = WithoutOutsideIncludes(given);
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
