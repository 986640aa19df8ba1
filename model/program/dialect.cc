#include "model/program/dialect.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "model/program/build_options.h"
#include "model/program/include_scanner.h"
#include "model/program/program.h"

namespace clharvest {
namespace {

std::vector<std::string> AllMatches(const RE2& pattern, std::string_view text) {
  std::vector<std::string> found;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string match; RE2::FindAndConsume(&rest, pattern, &match);)
    found.push_back(match);
  return found;
}

// Adds the names that one file tests, and those that are its include guards.
void ScanFile(std::string_view text, std::set<std::string>& tested,
              std::set<std::string>& guards) {
  // The names that C and OpenCL reserve for the compiler, the constants that
  // come with optional types and versions, and PoCL's.
  static const RE2 reserved(R"(\b((?:__|_[A-Z]|cl_|cles_|CL_|FP_FAST_|POCL_|)"
                            R"(HALF_|DBL_|M_|CLK_)\w+|MAX_WORK_DIM))");
  // Those that may also stand for a number, in a macro's body or in code.
  static const RE2 valued(
      R"(\b(__OPENCL_\w+|__opencl_c_\w+|__ENDIAN_LITTLE__|__IMAGE_SUPPORT__|__FAST_RELAXED_MATH__|FP_FAST_\w+|cl_(?:khr|ext|amd|arm|intel|nv)_\w+))");
  static const RE2 condition(R"(^\s*(?:#|%:)\s*(?:el)?if|\bdefined\b)");
  static const RE2 pragma(R"(^\s*#\s*pragma\b|_Pragma)");
  static const RE2 guard(R"(#\s*ifndef\s+(\w+)\s+#\s*define\s+(\w+)[ \t]*\n)");
  const std::string code = WithoutComments(text);
  for (const std::string_view line : Split(code, '\n')) {
    const re2::StringPiece piece(line.data(), line.size());
    if (RE2::PartialMatch(piece, pragma)) continue;
    for (std::string& name : AllMatches(
             RE2::PartialMatch(piece, condition) ? reserved : valued, line))
      tested.insert(std::move(name));
  }
  re2::StringPiece rest(code);
  for (std::string asked, defined;
       RE2::FindAndConsume(&rest, guard, &asked, &defined);) {
    if (asked == defined && !RE2::FullMatch(asked, valued))
      guards.insert(asked);
  }
}

}  // namespace

std::vector<std::string> TestedMacros(const v1::Program& program) {
  // These are the preprocessor's own, and mean the same to every compiler. The
  // others of its own, such as __has_builtin, do not. No device can expand them
  // alone, so a source that tests one has no known dialect.
  static const RE2 built_in(
      "__(?:has_include|has_attribute|is_|builtin_).*|"
      "__(?:LINE|FILE|COUNTER|VA_ARGS|INCLUDE_LEVEL)__|_Pragma");
  static const RE2 given(R"((?s)-[DU](\w+).*)");
  std::set<std::string> tested;
  std::set<std::string> own;
  ScanFile(program.source(), tested, own);
  for (const v1::Header& header : program.headers())
    ScanFile(header.source(), tested, own);
  const auto options = SplitBuildOptions(program.build_options());
  for (const std::string& option : options.value()) {
    std::string name;
    if (!RE2::FullMatch(option, given, &name)) continue;
    ScanFile(option.substr(2 + name.size()), tested, own);
    own.insert(name);
  }
  std::erase_if(tested, [&](const std::string& name) {
    return own.contains(name) || RE2::FullMatch(name, built_in);
  });
  return {tested.begin(), tested.end()};
}

v1::Program WithPrelude(v1::Program program, const std::string& lines) {
  auto& headers = *program.mutable_headers();
  const auto found = std::find_if(
      headers.begin(), headers.end(),
      [](const v1::Header& header) { return header.path() == kPreludePath; });
  v1::Header& prelude = found == headers.end() ? *headers.Add() : *found;
  prelude.set_path(std::string(kPreludePath));
  prelude.set_source(lines + "#line 1\n" + prelude.source());
  return program;
}

std::string DialectDirectives(const Dialect& dialect) {
  std::string lines;
  for (const v1::Macro& macro : dialect) {
    // A macro that takes arguments expands to its own name.
    const bool is_function = macro.value() == macro.name();
    lines += fmt::format(
        fmt::runtime(!macro.has_value() ? "#undef {0}\n"
                     : is_function ? "#ifndef {0}\n#define {0} {0}\n#endif\n"
                                   : "#undef {0}\n#define {0} {1}\n"),
        macro.name(), macro.value());
  }
  return lines;
}

v1::Program InDialect(v1::Program program, const Dialect& dialect) {
  if (dialect.empty()) return program;
  return WithPrelude(std::move(program), DialectDirectives(dialect));
}

std::string PlanKey(const std::string& size, const Dialect& dialect) {
  std::string key = size;
  for (const v1::Macro& macro : dialect)
    key += "\n" + macro.name() + (macro.has_value() ? "=" + macro.value() : "");
  return key;
}

}  // namespace clharvest
