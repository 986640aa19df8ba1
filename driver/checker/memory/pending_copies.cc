#include "driver/checker/memory/pending_copies.h"

#include <llvm/IR/Instructions.h>

namespace clharvest {

void PendingCopies::Begin(const oclgrind::WorkItem& item,
                          const llvm::Instruction& call) {
  // The operands are the target, the source and the number of elements.
  const bool writes_local =
      call.getOperand(0)->getType()->getPointerAddressSpace() ==
      oclgrind::AddrSpaceLocal;
  const llvm::Value* pointer = call.getOperand(writes_local ? 0 : 1);
  const uint64_t start = item.getOperand(pointer).getPointer();
  const uint64_t bytes =
      item.getOperand(call.getOperand(2)).getUInt() *
      oclgrind::getTypeSize(pointer->getType()->getPointerElementType());
  if (bytes > 0) copies_[start] = {&call, start + bytes, writes_local};
}

void PendingCopies::Finish(uint64_t address) { copies_.erase(address); }

const llvm::Instruction* PendingCopies::Conflict(uint64_t address, size_t bytes,
                                                 bool writes) const {
  for (const auto& [start, copy] : copies_) {
    if (start < address + bytes && address < copy.end &&
        (writes || copy.writes_local))
      return copy.call;
  }
  return nullptr;
}

}  // namespace clharvest
