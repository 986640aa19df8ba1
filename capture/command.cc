#include "capture/command.h"

#include <algorithm>
#include <charconv>

namespace clharvest::capture {
namespace {

void AppendRange(std::string_view start, const PendingCommand::Range& range,
                 std::string& lines) {
  if (range.count == 0) return;
  lines += start;
  for (cl_uint d = 0; d < range.count; ++d) {
    AppendNumber(range.extents[d], lines);
    lines += d + 1 < range.count ? ',' : ']';
  }
}

}  // namespace

PendingCommand::Range::Range(const size_t* given, cl_uint dimensions)
    : count(given == nullptr ? 0 : dimensions) {
  std::copy_n(given, count, extents.begin());
}

void PendingCommand::AppendTo(std::string& lines) const {
  if (kernel < 0) {
    lines += R"({"type":"transfer")";
    return;
  }
  lines += R"({"type":"launch","kernel":)";
  AppendNumber(static_cast<uint64_t>(kernel), lines);
  AppendRange(R"(,"global":[)", global, lines);
  AppendRange(R"(,"local":[)", local, lines);
  AppendRange(R"(,"offset":[)", offset, lines);
  if (snapshot != nullptr) lines += R"(,"disturbed":true)";
}

void AppendNumber(uint64_t number, std::string& lines) {
  std::array<char, 20> digits{};
  lines.append(digits.data(),
               std::to_chars(digits.begin(), digits.end(), number).ptr);
}

}  // namespace clharvest::capture
