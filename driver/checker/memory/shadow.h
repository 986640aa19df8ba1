// Who has read and written each byte of one address space. Groups must come one
// after another. Its size follows what is accessed, not the buffers.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <unordered_map>

namespace clharvest {

class Shadow {
 public:
  // Work-items are numbered in the order of their groups.
  struct Access {
    uint64_t address = 0;
    int64_t bytes = 0;
    uint32_t item = 0;
  };

  // The earlier of two accesses that no barrier orders.
  struct Conflict {
    uint32_t item = 0;
    bool wrote = false;
  };

  void BeginGroup(uint32_t first_item) { first_of_group_ = first_item; }
  void Barrier() { group_epoch_ = ++epoch_; }
  // From now on each `items` of a group are a sub-group.
  void SetSubGroups(uint32_t items) { sub_group_items_ = items; }
  // For the sub-group of this work-item.
  void SubGroupBarrier(uint32_t item) {
    sub_group_epochs_[SubGroupOf(item)] = ++epoch_;
  }
  void Clear();

  std::optional<Conflict> Read(const Access& access);
  // `before` is the present content. `after` is null for an atomic operation.
  // Two writes of the same value do not conflict.
  std::optional<Conflict> Write(const Access& access, const char* before,
                                const char* after);
  // A write by a whole group, which conflicts with nothing.
  void Copy(const Access& access, const char* before);

  bool AllWritten(const Access& access);
  // With the value that the byte had at first, in the order of the addresses.
  void ForEachWritten(
      const std::function<void(uint64_t address, char first)>& visit) const;

  int64_t pages() const { return std::ssize(pages_); }

 private:
  static constexpr uint64_t kPageBytes = 32;

  struct Stamp {
    uint32_t item = 0;
    uint32_t epoch : 28 = 0;
    bool used : 1 = false;
    bool atomic : 1 = false;
    // Others did the same, in no order with `item`.
    bool several : 1 = false;
    // Some of those are of another sub-group.
    bool spread : 1 = false;
  };
  struct Page {
    std::array<Stamp, kPageBytes> writers;
    std::array<Stamp, kPageBytes> readers;
    std::array<char, kPageBytes> first{};
    std::array<bool, kPageBytes> written{};
  };

  Page& PageOf(uint64_t address);
  bool IsUnordered(const Stamp& earlier, uint32_t item) const;
  Stamp StampOf(uint32_t item) const;
  uint32_t SubGroupOf(uint32_t item) const {
    return (item - first_of_group_) / sub_group_items_;
  }
  bool IsSpread(const Stamp& earlier, uint32_t item) const {
    return earlier.spread || SubGroupOf(earlier.item) != SubGroupOf(item);
  }
  static void MarkWritten(Page& page, size_t at, char before);

  std::unordered_map<uint64_t, Page> pages_;
  uint64_t latest_number_ = 0;
  Page* latest_ = nullptr;
  uint32_t first_of_group_ = 0;
  uint32_t sub_group_items_ = 1;
  // Every barrier starts an epoch. The others are those that the last barrier
  // of the group and of each sub-group started.
  uint32_t epoch_ = 0;
  uint32_t group_epoch_ = 0;
  std::unordered_map<uint32_t, uint32_t> sub_group_epochs_;
};

}  // namespace clharvest
