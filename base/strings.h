// Small string functions. The first few call Abseil's, which in Debian's build
// do not take the standard string_view.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clharvest {

// Changes ASCII letters only.
std::string Lowercase(std::string_view text);
std::string Uppercase(std::string_view text);

std::string_view Trim(std::string_view text);

// Keeps empty parts. The parts point into `text`.
std::vector<std::string_view> Split(std::string_view text, char separator);

std::string Join(const std::vector<std::string>& parts,
                 std::string_view separator);

std::string ReplaceAll(std::string_view text, std::string_view from,
                       std::string_view to);

// Returns a log's first line that reports an error, or else its first line.
std::string_view FirstErrorLine(std::string_view log);

// These return nothing unless all of `text` is one decimal number in range.
std::optional<int64_t> ParseInteger(std::string_view text);
std::optional<double> ParseReal(std::string_view text);

// Parses a number that a user gave. It also takes "64.0" and "64.00", but not
// "64.000", whose point may separate thousands.
std::optional<int64_t> ParseWholeNumber(std::string_view text);

// Returns text such as "1 kernel" or "2 kernels".
std::string Count(int64_t number, std::string_view singular,
                  std::string_view plural = {});

// Returns text such as "812 ns", "1.50 ms" or "2 min 05 s".
std::string ReadableDuration(double nanoseconds);

// Returns text such as "512 B", "4 MiB" or "1.5 GiB".
std::string ReadableBytes(int64_t bytes);

}  // namespace clharvest
