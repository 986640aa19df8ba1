#include "model/program/build_options.h"

#include <algorithm>

#include "base/strings.h"

namespace clharvest {
namespace {

constexpr std::string_view kSpace = " \t\n\v\f\r";
constexpr std::string_view kQuoting = "\"'\\";

constexpr std::string_view kStandardOptions =
    "-D* -U* -w -Werror -g -cl-std=CL* -cl-opt-disable "
    "-cl-single-precision-constant -cl-denorms-are-zero "
    "-cl-fp32-correctly-rounded-divide-sqrt -cl-strict-aliasing "
    "-cl-uniform-work-group-size -cl-no-subgroup-ifp -cl-mad-enable "
    "-cl-no-signed-zeros -cl-unsafe-math-optimizations -cl-finite-math-only "
    "-cl-fast-relaxed-math -cl-kernel-arg-info";

bool Has(std::string_view set, char c) {
  return set.find(c) != std::string_view::npos;
}

StatusOr<std::vector<std::string>> SplitWords(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char next = i + 1 < text.size() ? text[i + 1] : 'x';
    // Elsewhere a backslash is literal, as in a Windows path.
    if (c == '\\' && quote != '\'' &&
        (Has(kQuoting, next) || (quote == 0 && next == ' '))) {
      words.back() += text[++i];
    } else if (quote != 0 && c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else if (quote == 0 && Has(kSpace, c)) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) {
    return InvalidArgument("the build options have an unclosed {}", quote);
  }
  std::erase(words, "");
  return words;
}

}  // namespace

StatusOr<std::vector<std::string>> SplitBuildOptions(std::string_view text) {
  ASSIGN_OR_RETURN(const std::vector<std::string> words, SplitWords(text));
  std::vector<std::string> options;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string option = words[i];
    if (option == "-D" || option == "-U" || option == "-I") {
      if (++i == words.size()) {
        return InvalidArgument("the build option {} lacks its value", option);
      }
      option += words[i];
    }
    if (option.find_first_of(std::string_view("\n\r\0", 3)) !=
        std::string::npos) {
      return InvalidArgument("a build option holds a line break or a NUL");
    }
    options.push_back(std::move(option));
  }
  return options;
}

std::string JoinBuildOptions(const std::vector<std::string>& options) {
  std::vector<std::string> words;
  words.reserve(options.size());
  for (const std::string& option : options) {
    words.push_back(
        IsPlainOption(option)
            ? option
            : '"' + ReplaceAll(ReplaceAll(option, "\\", "\\\\"), "\"", "\\\"") +
                  '"');
  }
  return Join(words, " ");
}

void AppendBuildOptions(const std::string& more, std::string& options) {
  if (!more.empty()) options += (options.empty() ? "" : " ") + more;
}

std::string AsDefineDirective(std::string_view option) {
  option.remove_prefix(2);
  const size_t equals = option.find('=');
  const std::string_view value =
      equals == std::string_view::npos ? "1" : Trim(option.substr(equals + 1));
  // A last backslash would join the next line to this one.
  const bool joins = value.ends_with('\\') || value.ends_with("?\?/");
  return fmt::format("#define {} {}{}\n", option.substr(0, equals), value,
                     joins ? " /**/" : "");
}

Status CheckBuildOptions(std::string_view text,
                         const std::vector<std::string>& allowed) {
  ASSIGN_OR_RETURN(const std::vector<std::string> options,
                   SplitBuildOptions(text));
  for (const std::string& option : options) {
    const auto matches = [&](std::string_view pattern) {
      return pattern.ends_with('*')
                 ? option.starts_with(pattern.substr(0, pattern.size() - 1))
                 : option == pattern;
    };
    // Runtimes split at spaces. Only a -D that holds one is kept from them.
    const bool whole = option.starts_with("-D") || IsPlainOption(option);
    if (whole && (std::ranges::any_of(Split(kStandardOptions, ' '), matches) ||
                  std::ranges::any_of(allowed, matches)))
      continue;
    return InvalidArgument(
        "the build option {} is not in the OpenCL specification; "
        "--allow-build-option, given where kernels are added and run, permits "
        "it",
        option);
  }
  return OkStatus();
}

bool IsPlainOption(std::string_view option) {
  return option.find_first_of(kSpace) == std::string_view::npos &&
         option.find_first_of(kQuoting) == std::string_view::npos;
}

}  // namespace clharvest
