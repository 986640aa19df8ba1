// The local memory of a group's asynchronous copies, from each call until the
// group waits for it. A device may make the copy at any moment in between.
#pragma once

#include <cstdint>
#include <map>

#include "driver/checker/oclgrind.h"

namespace clharvest {

class PendingCopies {
 public:
  // `call` has just been executed. Every work-item makes the same call.
  void Begin(const oclgrind::WorkItem& item, const llvm::Instruction& call);

  // Oclgrind makes the copies when the group waits. This takes each of their
  // accesses to local memory.
  void Finish(uint64_t address);

  // Returns a copy that this access to local memory races with, or null.
  const llvm::Instruction* Conflict(uint64_t address, size_t bytes,
                                    bool writes) const;

  // Returns a copy that nothing has waited for, or null.
  const llvm::Instruction* Any() const {
    return copies_.empty() ? nullptr : copies_.begin()->second.call;
  }

  void Clear() { copies_.clear(); }

 private:
  struct Copy {
    const llvm::Instruction* call;
    uint64_t end;
    bool writes_local;
  };

  // By the address at which their local memory starts.
  std::map<uint64_t, Copy> copies_;
};

}  // namespace clharvest
