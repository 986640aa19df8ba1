// Numbers as programs and spreadsheets write them. Nothing is guessed: a number
// that could be read in two ways is an error that says so.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/status.h"

namespace clharvest {

// The decimal mark, '.' or ',', if `text` shows which it is: "0,5" and
// "1.234,5" do; "1.234" and "12" do not.
std::optional<char> DecimalMarkIn(std::string_view text);

// A whole number that is not negative: "4096", "4,096", "4 096", "4096.0".
// `mark` is the file's decimal mark, if that is known.
StatusOr<int64_t> ParseCount(std::string_view text,
                             std::optional<char> mark = std::nullopt);

// Times are OUT_OF_RANGE if they are negative or last for weeks: such a time is
// the difference of two counters, one of which was unset or had wrapped round.

StatusOr<int64_t> ParseNanoseconds(std::string_view text);

// To the nearest nanosecond.
StatusOr<int64_t> ParseMilliseconds(std::string_view text, char mark);

Status CheckTime(int64_t nanoseconds);

}  // namespace clharvest
