#include "driver/checker/memory/shadow.h"

#include <algorithm>
#include <vector>

namespace clharvest {

void Shadow::Clear() {
  pages_.clear();
  latest_ = nullptr;
}

std::optional<Shadow::Conflict> Shadow::Read(const Access& access) {
  std::optional<Conflict> conflict;
  for (int64_t i = 0; i < access.bytes; ++i) {
    const uint64_t address = access.address + static_cast<uint64_t>(i);
    Page& page = PageOf(address);
    const Stamp& writer = page.writers[address % kPageBytes];
    // Whoever wrote the value that all others wrote reads it in any order.
    if (IsUnordered(writer, access.item) &&
        (writer.item != access.item || writer.atomic)) {
      conflict = {writer.item, true};
    }
    Stamp& reader = page.readers[address % kPageBytes];
    if (IsUnordered(reader, access.item)) {
      reader.several = true;
      reader.spread = IsSpread(reader, access.item);
    } else {
      reader = StampOf(access.item);
    }
  }
  return conflict;
}

std::optional<Shadow::Conflict> Shadow::Write(const Access& access,
                                              const char* before,
                                              const char* after) {
  const bool atomic = after == nullptr;
  std::optional<Conflict> conflict;
  for (int64_t i = 0; i < access.bytes; ++i) {
    const uint64_t address = access.address + static_cast<uint64_t>(i);
    Page& page = PageOf(address);
    const size_t at = address % kPageBytes;
    if (IsUnordered(page.readers[at], access.item)) {
      conflict = {page.readers[at].item, false};
    }
    Stamp& writer = page.writers[at];
    const bool shared = IsUnordered(writer, access.item);
    if (shared &&
        (writer.atomic != atomic || (!atomic && after[i] != before[i]))) {
      conflict = {writer.item, true};
    }
    const bool spread = shared && IsSpread(writer, access.item);
    // An earlier group's atomic is in no order with anything that follows.
    if (!shared || !atomic) writer = StampOf(access.item);
    writer.atomic = atomic;
    writer.several = shared;
    writer.spread = spread;
    MarkWritten(page, at, before[i]);
  }
  return conflict;
}

void Shadow::Copy(const Access& access, const char* before) {
  for (int64_t i = 0; i < access.bytes; ++i) {
    const uint64_t address = access.address + static_cast<uint64_t>(i);
    MarkWritten(PageOf(address), address % kPageBytes, before[i]);
  }
}

bool Shadow::AllWritten(const Access& access) {
  for (int64_t i = 0; i < access.bytes; ++i) {
    const uint64_t address = access.address + static_cast<uint64_t>(i);
    if (!PageOf(address).written[address % kPageBytes]) return false;
  }
  return true;
}

void Shadow::ForEachWritten(
    const std::function<void(uint64_t, char)>& visit) const {
  std::vector<uint64_t> numbers;
  numbers.reserve(pages_.size());
  for (const auto& [number, page] : pages_) numbers.push_back(number);
  std::ranges::sort(numbers);
  for (const uint64_t number : numbers) {
    const Page& page = pages_.at(number);
    for (size_t at = 0; at < kPageBytes; ++at) {
      if (page.written[at]) visit(number * kPageBytes + at, page.first[at]);
    }
  }
}

Shadow::Page& Shadow::PageOf(uint64_t address) {
  if (latest_ == nullptr || latest_number_ != address / kPageBytes) {
    latest_number_ = address / kPageBytes;
    latest_ = &pages_[latest_number_];
  }
  return *latest_;
}

bool Shadow::IsUnordered(const Stamp& earlier, uint32_t item) const {
  if (!earlier.used || (earlier.item == item && !earlier.several)) return false;
  if (earlier.item < first_of_group_) return true;
  if (earlier.epoch < group_epoch_) return false;
  if (sub_group_epochs_.empty() || IsSpread(earlier, item)) return true;
  const auto own = sub_group_epochs_.find(SubGroupOf(item));
  return own == sub_group_epochs_.end() || earlier.epoch >= own->second;
}

Shadow::Stamp Shadow::StampOf(uint32_t item) const {
  return {.item = item, .epoch = epoch_ & 0xFFFFFFF, .used = true};
}

void Shadow::MarkWritten(Page& page, size_t at, char before) {
  if (!page.written[at]) page.first[at] = before;
  page.written[at] = true;
}

}  // namespace clharvest
