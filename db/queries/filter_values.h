// Parses the values of filters on columns that hold times or the names of an
// enum.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace clharvest {

// From `begin` up to but not including `end`, both spelled as times are stored.
struct TimeSpan {
  std::string begin;
  std::string end;
};

// Returns the span that a time such as "2026-12-29" or "2026-12-29 14:30+01:00"
// stands for, which is as long as its last unit. Without an offset it is in
// UTC.
StatusOr<TimeSpan> ParseTimeSpan(std::string_view text);

// If `column` holds the names of one of the API's enums, returns the name that
// matches `text` in any letter case, or a failure that lists the names. For any
// other column, returns `text` as it is.
StatusOr<std::string> StoredSpelling(const std::string& column,
                                     const std::string& text);

}  // namespace clharvest
