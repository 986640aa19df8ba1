#include "base/strings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

namespace clharvest {
namespace {

template <typename Number>
std::optional<Number> ParseNumber(std::string_view text) {
  Number number{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  if (error != std::errc() || end != last) return std::nullopt;
  return number;
}

absl::string_view ForAbseil(std::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace

std::string Lowercase(std::string_view text) {
  return absl::AsciiStrToLower(ForAbseil(text));
}

std::string Uppercase(std::string_view text) {
  return absl::AsciiStrToUpper(ForAbseil(text));
}

std::string_view Trim(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace(ForAbseil(text));
  return {trimmed.data(), trimmed.size()};
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  // Abseil gives no part at all for a view that points nowhere.
  for (const absl::string_view part :
       absl::StrSplit(text.empty() ? "" : ForAbseil(text), separator))
    parts.emplace_back(part.data(), part.size());
  return parts;
}

std::string Join(const std::vector<std::string>& parts,
                 std::string_view separator) {
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string ReplaceAll(std::string_view text, std::string_view from,
                       std::string_view to) {
  return absl::StrReplaceAll(ForAbseil(text),
                             {{ForAbseil(from), ForAbseil(to)}});
}

std::string_view FirstErrorLine(std::string_view log) {
  const std::vector<std::string_view> lines = Split(log, '\n');
  for (const std::string_view line : lines) {
    if (line.find("error:") != std::string_view::npos) return line;
  }
  return lines.front();
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  return ParseNumber<int64_t>(text);
}

std::optional<double> ParseReal(std::string_view text) {
  const std::optional<double> number = ParseNumber<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<int64_t> ParseWholeNumber(std::string_view text) {
  const bool has_zeros = text.ends_with(".0") || text.ends_with(".00");
  return ParseInteger(has_zeros ? text.substr(0, text.rfind('.')) : text);
}

std::string Count(int64_t number, std::string_view singular,
                  std::string_view plural) {
  if (number == 1) return fmt::format("1 {}", singular);
  if (plural.empty()) return fmt::format("{} {}s", number, singular);
  return fmt::format("{} {}", number, plural);
}

std::string ReadableDuration(double nanoseconds) {
  if (std::abs(nanoseconds) < 999.5) {
    return fmt::format("{:.0f} ns", nanoseconds);
  }
  double value = nanoseconds;
  for (const std::string_view unit : {"µs", "ms", "s"}) {
    value /= 1000;
    const double size = std::abs(value);
    if (size >= (unit == "s" ? 59.95 : 999.5)) continue;
    const int decimals = size < 9.995 ? 2 : size < 99.95 ? 1 : 0;
    return fmt::format("{:.{}f} {}", value, decimals, unit);
  }
  const int64_t seconds = std::llround(value);
  if (seconds < 3600) {
    return fmt::format("{} min {:02} s", seconds / 60, seconds % 60);
  }
  return fmt::format("{} h {:02} min", seconds / 3600, seconds / 60 % 60);
}

std::string ReadableBytes(int64_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  size_t unit = 0;
  for (; value >= 1024; value /= 1024) ++unit;
  return fmt::format("{:.{}f} {}", value, value == std::floor(value) ? 0 : 1,
                     kUnits.at(unit));
}

}  // namespace clharvest
