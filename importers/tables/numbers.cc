#include "importers/tables/numbers.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cmath>
#include <locale>
#include <sstream>
#include <string>

#include "base/io/text_encoding.h"
#include "base/strings.h"
#include "db/imports/records.h"

namespace clharvest {
namespace {

constexpr long double kNanosecondsPerMillisecond = 1e6L;

template <char kDecimalMark, char kSeparator>
class Punctuation : public std::numpunct<char> {
  char do_decimal_point() const override { return kDecimalMark; }
  char do_thousands_sep() const override { return kSeparator; }
  std::string do_grouping() const override { return "\3"; }
};

// A long double holds every 64-bit integer.
std::optional<long double> ReadUnder(char mark, std::string_view text) {
  static const std::locale points(std::locale::classic(),
                                  new Punctuation<'.', ','>);
  static const std::locale commas(std::locale::classic(),
                                  new Punctuation<',', '.'>);
  const std::string separator = mark == '.' ? "," : ".";
  // A spreadsheet marks a number that is to stay text with an apostrophe.
  if (text.starts_with('\'')) text.remove_prefix(1);
  // The library would take "0.500" for 500.
  if (text.starts_with("0" + separator)) return std::nullopt;
  std::istringstream stream(
      absl::StrReplaceAll(std::string(text), {{" ", separator},
                                              {"'", separator},
                                              {"\u2019", separator},
                                              {"\u00A0", separator},
                                              {"\u202F", separator}}));
  stream.imbue(mark == '.' ? points : commas);
  long double number = 0;
  return stream >> number && stream.eof() ? std::optional(number)
                                          : std::nullopt;
}

std::string Shown(std::string_view text) {
  return "'" + ToValidUtf8(text.substr(0, 40)) + "'";
}

StatusOr<int64_t> RoundedTime(long double nanoseconds, std::string_view text) {
  // A double drops the error of scaling, so that a half rounds up.
  if (nanoseconds >= 0 && nanoseconds <= kLongestTimeNs)
    return std::llround(static_cast<double>(nanoseconds));
  return absl::OutOfRangeError("the time " + Shown(text) +
                               " has wrapped round");
}

}  // namespace

Status TableNumbers::Learn(std::string_view text, int64_t line) {
  if (text.find_first_of(".,") == std::string_view::npos) return OkStatus();
  const bool by_point = ReadUnder('.', text).has_value();
  if (by_point == ReadUnder(',', text).has_value()) return OkStatus();
  const char shown = by_point ? '.' : ',';
  if (!mark_) mark_ = shown;
  if (mark_ == shown) return OkStatus();
  return InvalidArgument(
      "{} in line {} does not have the decimal mark '{}' of earlier numbers; a "
      "spreadsheet may have misread them",
      Shown(text), line, *mark_);
}

StatusOr<long double> TableNumbers::Real(std::string_view text) const {
  if (const std::optional<int64_t> plain = ParseInteger(text))
    return static_cast<long double>(*plain);
  const std::optional<long double> number =
      ReadUnder(mark().value_or('.'), text);
  if (!number) return InvalidArgument("{} is not a number", Shown(text));
  if (mark() || number == ReadUnder(',', text).value_or(*number))
    return *number;
  return FailedPrecondition(
      "{} may have a decimal mark or a thousands separator; save the file with "
      "commas between cells, decimal points and no separators",
      Shown(text));
}

StatusOr<long double> TableNumbers::Whole(std::string_view text) const {
  ASSIGN_OR_RETURN(const long double number, Real(text));
  if (number != std::floor(number))
    return InvalidArgument("{} is not a whole number", Shown(text));
  const std::string_view shown = text.substr(0, text.find_first_of("eE"));
  const auto digits =
      std::ranges::count_if(shown, [](char c) { return c >= '0' && c <= '9'; });
  if (shown == text || number < std::pow(10.0L, digits)) return number;
  return InvalidArgument(
      "{} has lost digits to scientific notation; save the file with whole "
      "numbers written out",
      Shown(text));
}

StatusOr<int64_t> TableNumbers::Count(std::string_view text) const {
  ASSIGN_OR_RETURN(const long double count, Whole(text));
  if (count >= 0 && count <= INT64_MAX) return static_cast<int64_t>(count);
  return InvalidArgument("{} is out of range", Shown(text));
}

StatusOr<int64_t> TableNumbers::Nanoseconds(std::string_view text) const {
  ASSIGN_OR_RETURN(const long double time, Whole(text));
  return RoundedTime(time, text);
}

StatusOr<int64_t> TableNumbers::Milliseconds(std::string_view text) const {
  ASSIGN_OR_RETURN(const long double time, Real(text));
  return RoundedTime(time * kNanosecondsPerMillisecond, text);
}

Status CheckTime(int64_t nanoseconds) {
  if (nanoseconds >= 0 && nanoseconds <= kLongestTimeNs) return OkStatus();
  return RoundedTime(static_cast<long double>(nanoseconds),
                     std::to_string(nanoseconds))
      .status();
}

StatusOr<int64_t> ParseLoggedTime(std::string_view text) {
  if (const auto whole = ParseInteger(text); whole && CheckTime(*whole).ok())
    return *whole;
  std::string with_point(text);
  std::ranges::replace(with_point, ',', '.');
  const std::optional<double> time = ParseReal(with_point);
  if (!time) return InvalidArgument("{} is not a time", Shown(text));
  const bool in_milliseconds = with_point.find('.') != std::string::npos;
  return RoundedTime(*time * (in_milliseconds ? kNanosecondsPerMillisecond : 1),
                     text);
}

}  // namespace clharvest
