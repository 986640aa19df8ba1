#include "driver/planner/output/written_bytes.h"

#include <algorithm>

namespace clharvest {

void AppendWritten(int argument, int64_t offset, char byte, WrittenList& list) {
  if (list.empty() || list.back().argument() != argument ||
      list.back().offset() + std::ssize(list.back().content()) != offset) {
    list.emplace_back().set_argument(argument);
    list.back().set_offset(offset);
  }
  list.back().mutable_content()->push_back(byte);
}

std::optional<char> WrittenAt(const WrittenList& list, int argument,
                              int64_t offset) {
  const auto after =
      std::ranges::upper_bound(list, std::pair(argument, offset), {},
                               [](const worker::WrittenBytes& run) {
                                 return std::pair(run.argument(), run.offset());
                               });
  if (after == list.begin()) return std::nullopt;
  const worker::WrittenBytes& run = *std::prev(after);
  const auto at = static_cast<size_t>(offset - run.offset());
  if (run.argument() != argument || at >= run.content().size())
    return std::nullopt;
  return run.content()[at];
}

bool ValuesDiffer(const WrittenList& first, const WrittenList& second) {
  for (const worker::WrittenBytes& run : first) {
    int64_t offset = run.offset();
    for (const char byte : run.content()) {
      if (WrittenAt(second, run.argument(), offset++).value_or(byte) != byte)
        return true;
    }
  }
  return false;
}

}  // namespace clharvest
