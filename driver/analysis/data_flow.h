// Which inputs each value of a kernel is made from.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "driver/analysis/ir.h"
#include "driver/planner/kernel_facts.h"

namespace llvm {
class BasicBlock;
}  // namespace llvm

namespace clharvest {

struct Sources {
  std::set<size_t> slots;
  // Bit d is set if it is computed from an id of dimension d.
  unsigned ids = 0;
  // The same, counting the addresses that it was loaded from too.
  unsigned varies = 0;
  // It changes from one turn of a loop to the next.
  bool turns = false;

  // Returns whether that added anything.
  bool Add(const Sources& other);
};

class DataFlow {
 public:
  // An instruction that writes to a place.
  struct Write {
    const llvm::Instruction* instruction;
    Place place;
  };

  // `blocks` are in reverse post-order. `kernel` and `slots` must outlive this.
  DataFlow(const llvm::Function& kernel,
           const std::vector<const llvm::BasicBlock*>& blocks,
           const std::vector<Slot>& slots);

  const Sources& Of(const llvm::Value* value) const;
  Sources OfAddress(const MemoryAccess& access) const;

  // The slots whose numbers lie at a place when the kernel starts.
  std::vector<size_t> SlotsAt(const Place& place) const;
  // The slot for one lane of a scalar or vector argument, if it has one.
  std::optional<size_t> SlotOf(const llvm::Value& argument, int64_t lane) const;
  std::vector<Write> WritesTo(const Place& place) const;

  // Where the bytes of a variable that is only ever copied to come from.
  Place Original(Place place) const;

 private:
  Sources Evaluate(const llvm::Instruction& instruction) const;
  Sources Content(const Place& place) const;

  const llvm::Function& kernel_;
  const std::vector<Slot>& slots_;
  // For an instruction that writes, what it writes.
  std::unordered_map<const llvm::Value*, Sources> sources_;
  std::map<const llvm::Value*, std::vector<Write>> writes_;
  std::unordered_set<const llvm::BasicBlock*> loop_headers_;
  Sources none_;
};

}  // namespace clharvest
