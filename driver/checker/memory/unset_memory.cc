#include "driver/checker/memory/unset_memory.h"

#include <algorithm>

namespace clharvest {

void FillVariable(const oclgrind::Memory& memory, uint64_t address,
                  size_t bytes, uint32_t filler) {
  auto* content = static_cast<uint8_t*>(memory.getPointer(address));
  for (size_t i = 0; i < bytes; ++i)
    content[i] = static_cast<uint8_t>(filler >> i % 4 * 8);
}

void UnsetPrivateMemory::Allocate(oclgrind::Memory& memory, uint64_t address,
                                  uint32_t filler) {
  if (!memory.isAddressValid(address, 1)) return;
  const size_t bytes = memory.getBuffer(address)->size;
  FillVariable(memory, address, bytes, filler);
  variables_[{&memory, memory.extractBuffer(address)}].assign(bytes, false);
}

void UnsetPrivateMemory::Write(const oclgrind::Memory& memory, uint64_t address,
                               size_t bytes) {
  const auto variable =
      variables_.find({&memory, memory.extractBuffer(address)});
  const size_t offset = memory.extractOffset(address);
  if (variable == variables_.end() || offset + bytes > variable->second.size())
    return;
  std::fill_n(variable->second.begin() + static_cast<std::ptrdiff_t>(offset),
              bytes, true);
}

bool UnsetPrivateMemory::IsSet(const oclgrind::Memory& memory, uint64_t address,
                               size_t bytes) const {
  const auto variable =
      variables_.find({&memory, memory.extractBuffer(address)});
  const size_t offset = memory.extractOffset(address);
  if (variable == variables_.end() || offset + bytes > variable->second.size())
    return true;
  const auto first =
      variable->second.begin() + static_cast<std::ptrdiff_t>(offset);
  return std::all_of(first, first + static_cast<std::ptrdiff_t>(bytes),
                     std::identity());
}

}  // namespace clharvest
