// Parsers for the values of flags. Failures are INVALID_ARGUMENT.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "clharvest/v1/service.pb.h"

namespace clharvest {

// Accepts the name in any letter case.
StatusOr<v1::Outcome> ParseOutcome(std::string_view name);

// Parses the value of --timing.
StatusOr<v1::Timing> ParseTiming(std::string_view name);

// Parses text such as "gsize>=1024", "outcome!=PASS", "path~sort" or
// "kernel_time_ns=NULL".
StatusOr<v1::Filter> ParseFilter(std::string_view text);

// Parses "gsize" or "gsize:desc".
StatusOr<v1::Order> ParseOrder(std::string_view text);

// Returns the substring by which to find the stored device names that
// `selector` stands for.
std::string DeviceNamePart(std::string_view selector);

// Splits the values of --size, --gsize or --lsize at their commas. Fails where
// those could be separators of thousands, as in 65,536.
StatusOr<std::vector<std::string>> SplitSizeLists(
    const std::vector<std::string>& lists);

// Writes --gsize and --lsize values as --size values. One --lsize serves every
// --gsize; otherwise they go in pairs.
StatusOr<std::vector<std::string>> PairSizes(
    std::vector<std::string> global_sizes,
    const std::vector<std::string>& local_sizes);

}  // namespace clharvest
