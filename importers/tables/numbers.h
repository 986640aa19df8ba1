// Numbers as programs and spreadsheets write them. One file has one decimal
// mark, and a number that could be read in two ways is an error that says so.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/status.h"

namespace clharvest {

// Reads the numbers of one table, such as "4096", "4,096.0" or "4 096,5".
class TableNumbers {
 public:
  // A table with commas between its cells has decimal points, unless one of its
  // numbers shows otherwise.
  explicit TableNumbers(char delimiter)
      : points_by_default_(delimiter == ',') {}

  // Takes the decimal mark from a number that only one mark can explain, such
  // as "0,5" or "1.234.567". Fails if an earlier number showed the other mark.
  Status Learn(std::string_view text, int64_t line);

  // Returns '.' or ',', or nothing if the mark is unknown.
  std::optional<char> mark() const {
    return mark_ || !points_by_default_ ? mark_ : '.';
  }

  // Parses a whole number that is not negative.
  StatusOr<int64_t> Count(std::string_view text) const;
  // These give nanoseconds, and fail as CheckTime does.
  StatusOr<int64_t> Nanoseconds(std::string_view text) const;
  StatusOr<int64_t> Milliseconds(std::string_view text) const;

 private:
  StatusOr<long double> Real(std::string_view text) const;
  StatusOr<long double> Whole(std::string_view text) const;

  bool points_by_default_;
  std::optional<char> mark_;
};

// A time is OUT_OF_RANGE if it is negative or lasts for weeks. Such a time is
// the difference of two counters, one of which was unset or had wrapped round.
Status CheckTime(int64_t nanoseconds);

// Parses a time that libcecl printed: milliseconds if it has a decimal mark,
// which is a comma in some locales, and otherwise nanoseconds.
StatusOr<int64_t> ParseLoggedTime(std::string_view text);

}  // namespace clharvest
