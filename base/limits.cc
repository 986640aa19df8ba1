#include "base/limits.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/strings.h"

namespace clharvest {
namespace {

struct NamedLimit {
  std::string_view name;
  int64_t Limits::*member;
};

constexpr std::array kLimits = {
    NamedLimit{"program-bytes", &Limits::program_bytes},
    NamedLimit{"launch-bytes", &Limits::launch_bytes},
    NamedLimit{"launch-data-bytes", &Limits::launch_data_bytes},
    NamedLimit{"steps", &Limits::steps},
    NamedLimit{"sizes", &Limits::sizes},
    NamedLimit{"hints", &Limits::hints},
    NamedLimit{"variants", &Limits::variants},
    NamedLimit{"runs", &Limits::runs},
    NamedLimit{"log-bytes", &Limits::log_bytes},
    NamedLimit{"member-bytes", &Limits::member_bytes},
    NamedLimit{"archive-text-bytes", &Limits::archive_text_bytes},
    NamedLimit{"archive-nesting", &Limits::archive_nesting},
    NamedLimit{"line-bytes", &Limits::line_bytes},
    NamedLimit{"record-bytes", &Limits::record_bytes},
    NamedLimit{"parse-seconds", &Limits::parse_seconds},
    NamedLimit{"check-seconds", &Limits::check_seconds},
    NamedLimit{"device-seconds", &Limits::device_seconds},
    NamedLimit{"lock-seconds", &Limits::lock_seconds},
    NamedLimit{"sql-seconds", &Limits::sql_seconds},
    NamedLimit{"worker-bytes", &Limits::worker_bytes},
    NamedLimit{"worker-processes", &Limits::worker_processes},
    NamedLimit{"calls", &Limits::calls},
    NamedLimit{"jobs", &Limits::jobs},
    NamedLimit{"queued-launches", &Limits::queued_launches},
    NamedLimit{"lease-seconds", &Limits::lease_seconds},
    NamedLimit{"drain-seconds", &Limits::drain_seconds},

};

// Leaves room for the sums and small multiples that are made of limits.
constexpr int64_t kLargestLimit = int64_t{1} << 50;

}  // namespace

std::optional<int64_t> ParseAmount(std::string_view text) {
  int shift = 0;
  if (text.ends_with("KiB")) shift = 10;
  if (text.ends_with("MiB")) shift = 20;
  if (text.ends_with("GiB")) shift = 30;
  if (shift > 0) text.remove_suffix(3);
  const std::optional<int64_t> number = ParseWholeNumber(Trim(text));
  if (!number || *number < 0 || *number > kLargestLimit >> shift) {
    return std::nullopt;
  }
  return *number << shift;
}

Status SetLimit(Limits& limits, std::string_view assignment) {
  const std::vector<std::string_view> parts = Split(assignment, '=');
  const auto* limit = std::ranges::find(kLimits, parts[0], &NamedLimit::name);
  if (limit == kLimits.end()) {
    return InvalidArgument("there is no limit '{}'; the limits are {}",
                           parts[0], LimitNames());
  }
  const std::optional<int64_t> amount =
      parts.size() == 2 ? ParseAmount(parts[1]) : std::nullopt;
  if (!amount) {
    return InvalidArgument(
        "'{}' is not NAME=VALUE with a value such as 100 or 8MiB", assignment);
  }
  limits.*limit->member = *amount;
  return OkStatus();
}

Status OverLimit(const Limits& limits, int64_t Limits::*limit,
                 std::string_view what) {
  const std::string_view name =
      std::ranges::find(kLimits, limit, &NamedLimit::member)->name;
  const int64_t value = limits.*limit;
  return ResourceExhausted(
      "{} is over the limit {} ({})", what, name,
      name.ends_with("bytes") ? ReadableBytes(value) : std::to_string(value));
}

std::string LimitNames() {
  std::vector<std::string> names;
  names.reserve(kLimits.size());
  for (const NamedLimit& limit : kLimits) names.emplace_back(limit.name);
  return Join(names, ", ");
}

}  // namespace clharvest
