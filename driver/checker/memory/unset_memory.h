// Which bytes of a work-item's private variables nothing has written yet.
#pragma once

#include <map>
#include <vector>

#include "driver/checker/oclgrind.h"

namespace clharvest {

// Repeats `filler` over the whole variable at `address`.
void FillVariable(const oclgrind::Memory& memory, uint64_t address,
                  size_t bytes, uint32_t filler);

class UnsetPrivateMemory {
 public:
  // A variable has been allocated at `address`. All its bytes are unset, and
  // get the filler.
  void Allocate(oclgrind::Memory& memory, uint64_t address, uint32_t filler);

  // These two take valid accesses. What Allocate() has not seen, such as an
  // argument, counts as set.
  void Write(const oclgrind::Memory& memory, uint64_t address, size_t bytes);
  bool IsSet(const oclgrind::Memory& memory, uint64_t address,
             size_t bytes) const;

 private:
  // By a work-item's memory and the number of its buffer: whether each byte is
  // set.
  std::map<std::pair<const oclgrind::Memory*, size_t>, std::vector<bool>>
      variables_;
};

}  // namespace clharvest
