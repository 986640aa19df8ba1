#include "driver/checker/counter.h"

#include <llvm/IR/Instructions.h>

#include <algorithm>

#include "driver/analysis/ir.h"

namespace clharvest {
namespace {

consteval size_t CountAt(std::string_view name) {
  size_t place = 0;
  while (kDynamicCountNames.at(place) != name) ++place;
  return place;
}

size_t PlaceOfKind(const llvm::Instruction& instruction) {
  // Clang makes a * b + c one intrinsic.
  if (instruction.isBinaryOp() || instruction.isUnaryOp() ||
      CalleeName(instruction).starts_with("llvm.fmuladd")) {
    return instruction.getType()->isFPOrFPVectorTy() ? CountAt("float_ops")
                                                     : CountAt("integer_ops");
  }
  if (llvm::isa<llvm::CmpInst>(instruction)) return CountAt("comparisons");
  if (instruction.isCast()) return CountAt("conversions");
  if (llvm::isa<llvm::GetElementPtrInst>(instruction))
    return CountAt("address_ops");
  if (llvm::isa<llvm::LoadInst>(instruction)) return CountAt("loads");
  if (llvm::isa<llvm::StoreInst>(instruction)) return CountAt("stores");
  if (llvm::isa<llvm::CallInst>(instruction)) return CountAt("calls");
  return llvm::isa<llvm::BranchInst, llvm::SwitchInst>(instruction)
             ? CountAt("branches")
             : CountAt("other_ops");
}

// Oclgrind keeps constant memory in its global memory.
bool ReadsConstantMemory(const llvm::Instruction& instruction) {
  return llvm::any_of(instruction.operand_values(),
                      [](const llvm::Value* operand) {
                        return operand->getType()->isPointerTy() &&
                               operand->getType()->getPointerAddressSpace() ==
                                   oclgrind::AddrSpaceConstant;
                      });
}

}  // namespace

WorkCounter::WorkCounter(const oclgrind::Context& context) : Plugin(&context) {}

void WorkCounter::workGroupComplete(const oclgrind::WorkGroup* /*group*/) {
  history_.push_back(counts_);
}

void WorkCounter::instructionExecuted(const oclgrind::WorkItem* /*item*/,
                                      const llvm::Instruction* instruction,
                                      const oclgrind::TypedValue& /*result*/) {
  ++counts_[CountAt("instructions")];
  ++counts_[PlaceOfKind(*instruction)];
  if (instruction->isTerminator() && instruction->getNumSuccessors() > 1)
    ++counts_[CountAt("conditional_branches")];
  const std::string_view callee = CalleeName(*instruction);
  if (callee == "barrier" || callee == "work_group_barrier")
    ++counts_[CountAt("barriers")];
}

void WorkCounter::memoryLoad(const oclgrind::Memory* memory,
                             const oclgrind::WorkItem* item, size_t /*address*/,
                             size_t size) {
  Read(ReadsConstantMemory(*item->getCurrentInstruction())
           ? unsigned{oclgrind::AddrSpaceConstant}
           : memory->getAddressSpace(),
       size);
}

void WorkCounter::memoryLoad(const oclgrind::Memory* memory,
                             const oclgrind::WorkGroup* /*group*/,
                             size_t /*address*/, size_t size) {
  Read(memory->getAddressSpace(), size);
}

void WorkCounter::memoryStore(const oclgrind::Memory* memory,
                              const oclgrind::WorkItem* /*item*/,
                              size_t /*address*/, size_t size,
                              const uint8_t* /*data*/) {
  Written(memory->getAddressSpace(), size);
}

void WorkCounter::memoryStore(const oclgrind::Memory* memory,
                              const oclgrind::WorkGroup* /*group*/,
                              size_t /*address*/, size_t size,
                              const uint8_t* /*data*/) {
  Written(memory->getAddressSpace(), size);
}

void WorkCounter::memoryAtomicLoad(const oclgrind::Memory* memory,
                                   const oclgrind::WorkItem* /*item*/,
                                   oclgrind::AtomicOp /*op*/,
                                   size_t /*address*/, size_t size) {
  ++counts_[CountAt("atomics")];
  Read(memory->getAddressSpace(), size);
}

void WorkCounter::memoryAtomicStore(const oclgrind::Memory* memory,
                                    const oclgrind::WorkItem* /*item*/,
                                    oclgrind::AtomicOp /*op*/,
                                    size_t /*address*/, size_t size) {
  Written(memory->getAddressSpace(), size);
}

void WorkCounter::Read(unsigned space, size_t bytes) {
  // The names are in the order of SPIR's address spaces.
  counts_.at(CountAt("private_bytes_read") + space) +=
      static_cast<int64_t>(bytes);
}

void WorkCounter::Written(unsigned space, size_t bytes) {
  counts_[space == oclgrind::AddrSpacePrivate ? CountAt("private_bytes_written")
          : space == oclgrind::AddrSpaceLocal
              ? CountAt("local_bytes_written")
              : CountAt("global_bytes_written")] += static_cast<int64_t>(bytes);
}

}  // namespace clharvest
