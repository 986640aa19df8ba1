#include "model/program/include_scanner.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "base/strings.h"

namespace clharvest {
namespace {

constexpr size_t kNone = std::string_view::npos;

// The length of the string or character literal that starts `text`. One that is
// not closed ends with its line.
size_t LiteralLength(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '\n') {
    if (text[end] == text[0]) return end + 1;
    end += text[end] == '\\' ? 2 : 1;
  }
  return std::min(end, text.size());
}

std::string_view TakeWord(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t\"<("));
  text = Trim(text.substr(word.size()));
  return word;
}

std::optional<Include> HeaderName(std::string_view text) {
  if (!text.starts_with('"') && !text.starts_with('<')) return std::nullopt;
  const bool quoted = text[0] == '"';
  const size_t end = text.find(quoted ? '"' : '>', 1);
  if (end == kNone || end == 1) return std::nullopt;
  return Include{std::string(text.substr(1, end - 1)), quoted};
}

// Notes `text` if it is a header name, or could be made one by the # operator.
void NoteMacroValue(std::string_view text, IncludeScan& scan) {
  if (const size_t open = text.rfind('('); open != kNone) {
    text = Trim(text.substr(open + 1, text.find(')', open) - open - 1));
  }
  if (const std::optional<Include> name = HeaderName(text)) {
    scan.macro_values.push_back(*name);
  } else if (text.find('.') != kNone) {
    scan.macro_values.push_back({std::string(text)});
  }
}

}  // namespace

std::string WithLinesJoined(std::string_view source) {
  std::string joined;
  size_t line_ends = 0;
  for (const std::string_view line : Split(source, '\n')) {
    const std::string_view kept =
        line.substr(0, line.find_last_not_of(" \t\f\v") + 1);
    const size_t mark = kept.ends_with('\\')     ? 1
                        : kept.ends_with("?\?/") ? 3
                                                 : 0;
    joined += mark == 0 ? line : kept.substr(0, kept.size() - mark);
    ++line_ends;
    if (mark == 0) joined.append(std::exchange(line_ends, 0), '\n');
  }
  return joined;
}

std::string FindLiteralWith(std::string_view source, std::string_view part) {
  const std::string code = WithoutComments(source);
  for (size_t at = code.find_first_of("\"'"); at != kNone;) {
    std::string literal =
        code.substr(at, LiteralLength(std::string_view(code).substr(at)));
    // The prose of an #if 0 block has apostrophes, but not around one
    // character.
    if (literal[0] == '"'
            ? literal.ends_with('"') && literal.find(part) != kNone
            : ReplaceAll(literal, "\\", "") == fmt::format("'{}'", part))
      return literal;
    at = code.find_first_of("\"'", at + literal.size());
  }
  return "";
}

IncludeScan ScanIncludes(std::string_view source) {
  IncludeScan scan;
  const std::string code = WithoutComments(source);
  for (std::string_view line : Split(code, '\n')) {
    line = Trim(line);
    // A # has a digraph and a trigraph.
    const size_t mark = line.starts_with('#')      ? 1
                        : line.starts_with("%:")   ? 2
                        : line.starts_with("?\?=") ? 3
                                                   : 0;
    if (mark == 0) continue;
    line = Trim(line.substr(mark));
    const std::string_view directive = TakeWord(line);
    if (directive == "define") {
      TakeWord(line);
      NoteMacroValue(line, scan);
    } else if (directive == "include" || directive == "include_next" ||
               directive == "import") {
      if (const std::optional<Include> name = HeaderName(line)) {
        scan.includes.push_back(*name);
      } else {
        scan.has_computed_include = true;
        NoteMacroValue(line, scan);
      }
    }
  }
  return scan;
}

std::string WithoutComments(std::string_view source) {
  const std::string joined = WithLinesJoined(source);
  std::string code;
  for (std::string_view rest = joined; !rest.empty();) {
    size_t length = 1;
    if (rest.starts_with("//")) {
      length = rest.find('\n');
    } else if (rest.starts_with("/*")) {
      const size_t end = rest.find("*/", 2);
      length = end == kNone ? kNone : end + 2;
      code += ' ';
    } else {
      if (rest[0] == '"' || rest[0] == '\'') length = LiteralLength(rest);
      code += rest.substr(0, length);
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  return code;
}

}  // namespace clharvest
