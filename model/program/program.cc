#include "model/program/program.h"

#include <algorithm>
#include <map>
#include <vector>

#include "base/digest.h"
#include "base/io/text_encoding.h"
#include "model/program/build_options.h"
#include "model/program/include_scanner.h"
#include "model/program/labels.h"

namespace clharvest {
namespace {

namespace fs = std::filesystem;

// Well within what file systems take, so that every header can be written out.
constexpr size_t kMaxHeaderPathBytes = 1024;
constexpr size_t kMaxFileNameBytes = 255;

template <typename File>
const std::string& ContentOf(const File& file) {
  return file.has_source_bytes() ? file.source_bytes() : file.source();
}

StatusOr<std::string> HeaderPath(const std::string& given) {
  const fs::path path = fs::path(given).lexically_normal();
  const bool too_long =
      given.size() > kMaxHeaderPathBytes ||
      std::any_of(path.begin(), path.end(), [](const fs::path& part) {
        return part.native().size() > kMaxFileNameBytes;
      });
  if (too_long) return InvalidArgument("a header's path is too long");
  if (path.is_absolute() || !path.has_filename() || path.filename() == "." ||
      path.filename() == ".." || given.find('\0') != std::string::npos) {
    return InvalidArgument(
        "the header path '{}' must name a file, relative to the source", given);
  }
  if (given.find(kParentFolder) != std::string::npos)
    return InvalidArgument("a header's path must not hold '{}'", kParentFolder);
  return path.string();
}

Status AddHeaders(const v1::Program& given, v1::Program& canonical) {
  std::map<std::string, std::string> headers;
  for (const v1::Header& header : given.headers()) {
    ASSIGN_OR_RETURN(const std::string path, HeaderPath(header.path()));
    const StatusOr<std::string> text = DecodeSource(ContentOf(header));
    if (!text.ok()) return Annotate(text.status(), "header " + path);
    if (headers.try_emplace(path, *text).first->second != *text) {
      return InvalidArgument("two different headers have the path '{}'", path);
    }
  }
  for (const auto& [path, text] : headers) {
    const auto below = headers.lower_bound(path + "/");
    if (below != headers.end() && below->first.starts_with(path + "/")) {
      return InvalidArgument("'{}' is both a header and a folder", path);
    }
    v1::Header& header = *canonical.add_headers();
    header.set_path(path);
    header.set_source(text);
  }
  return OkStatus();
}

}  // namespace

StatusOr<std::string> DecodeSource(std::string_view bytes) {
  ASSIGN_OR_RETURN(std::string text, DecodeText(bytes));
  if (text.find(kReplacementCharacter) == std::string::npos ||
      bytes.find(kReplacementCharacter) != std::string_view::npos)
    return text;
  const std::string literal = FindLiteralWith(text, kReplacementCharacter);
  if (literal.empty()) return text;
  return InvalidArgument(
      "the constant {} holds bytes that are not UTF-8; save the file as UTF-8, "
      "or write them as \\x escapes",
      BoundedLog(literal, 200));
}

StatusOr<v1::Program> CanonicalProgram(const v1::Program& program,
                                       const Limits& limits) {
  if (program.content_case() == v1::Program::CONTENT_NOT_SET) {
    return InvalidArgument("the program has no source");
  }
  size_t bytes = ContentOf(program).size() + program.build_options().size();
  for (const v1::Header& header : program.headers()) {
    bytes += header.path().size() + ContentOf(header).size();
  }
  if (static_cast<int64_t>(bytes) > limits.program_bytes) {
    return OverLimit(limits, &Limits::program_bytes,
                     "the program with its headers");
  }

  v1::Program canonical;
  ASSIGN_OR_RETURN(*canonical.mutable_source(),
                   DecodeSource(ContentOf(program)));
  RETURN_IF_ERROR(AddHeaders(program, canonical));
  ASSIGN_OR_RETURN(const std::vector<std::string> options,
                   SplitBuildOptions(program.build_options()));
  for (const std::string& option : options) {
    if (option.starts_with("-I")) {
      return InvalidArgument(
          "the build option {} names a folder on the server; send the headers "
          "with the program instead",
          option);
    }
  }
  canonical.set_build_options(JoinBuildOptions(options));
  canonical.set_origin(program.origin().empty() ? "local" : program.origin());
  canonical.set_path(program.path());
  canonical.set_infer_macros(program.infer_macros());
  if (program.has_labels()) {
    RETURN_IF_ERROR(CheckLabels(program.labels()));
    *canonical.mutable_labels() = program.labels();
  }
  if (program.has_launch()) *canonical.mutable_launch() = program.launch();
  return canonical;
}

bool HasPrelude(const v1::Program& program) {
  return std::any_of(
      program.headers().begin(), program.headers().end(),
      [](const v1::Header& header) { return header.path() == kPreludePath; });
}

std::string PreludeDirective(const v1::Program& program) {
  return HasPrelude(program) ? fmt::format("#include \"{}\"\n", kPreludePath)
                             : "";
}

std::string ProgramDigest(const v1::Program& program) {
  Digest digest;
  digest.AddField("source", program.source());
  for (const v1::Header& header : program.headers()) {
    digest.AddField("path", header.path()).AddField("header", header.source());
  }
  return digest.AddField("options", program.build_options()).Finish();
}

fs::path SourceFolder(const v1::Program& program, fs::path root) {
  std::ptrdiff_t depth = 0;
  for (const v1::Header& header : program.headers()) {
    const fs::path path = header.path();
    depth = std::max(depth, std::count(path.begin(), path.end(), ".."));
  }
  for (; depth > 0; --depth) root /= "@";
  return root;
}

bool Mentions(const v1::Program& program, std::string_view text) {
  const auto holds = [&](const auto& file) {
    return file.source().find(text) != std::string::npos;
  };
  return holds(program) ||
         std::any_of(program.headers().begin(), program.headers().end(), holds);
}

}  // namespace clharvest
