#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "driver/checker/oclgrind.h"
#include "driver/dynamic_counts.h"

namespace clharvest {

// Counts what a trial does, beside its Observer.
class WorkCounter : public oclgrind::Plugin {
 public:
  // In the order of kDynamicCountNames.
  using Counts = std::array<int64_t, kDynamicCountNames.size()>;

  explicit WorkCounter(const oclgrind::Context& context);

  // Of the trial's first `units`, which it finished.
  const Counts& After(size_t units) const { return history_.at(units - 1); }

 private:
  bool isThreadSafe() const override { return false; }
  void workGroupComplete(const oclgrind::WorkGroup* group) override;
  void instructionExecuted(const oclgrind::WorkItem* item,
                           const llvm::Instruction* instruction,
                           const oclgrind::TypedValue& result) override;
  void memoryLoad(const oclgrind::Memory* memory,
                  const oclgrind::WorkItem* item, size_t address,
                  size_t size) override;
  void memoryLoad(const oclgrind::Memory* memory,
                  const oclgrind::WorkGroup* group, size_t address,
                  size_t size) override;
  void memoryStore(const oclgrind::Memory* memory,
                   const oclgrind::WorkItem* item, size_t address, size_t size,
                   const uint8_t* data) override;
  void memoryStore(const oclgrind::Memory* memory,
                   const oclgrind::WorkGroup* group, size_t address,
                   size_t size, const uint8_t* data) override;
  void memoryAtomicLoad(const oclgrind::Memory* memory,
                        const oclgrind::WorkItem* item, oclgrind::AtomicOp op,
                        size_t address, size_t size) override;
  void memoryAtomicStore(const oclgrind::Memory* memory,
                         const oclgrind::WorkItem* item, oclgrind::AtomicOp op,
                         size_t address, size_t size) override;

  void Read(unsigned space, size_t bytes);
  void Written(unsigned space, size_t bytes);

  Counts counts_{};
  std::vector<Counts> history_;
};

}  // namespace clharvest
