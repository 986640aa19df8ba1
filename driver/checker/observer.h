// Watches one trial in Oclgrind and writes its trace.
#pragma once

#include <string>
#include <vector>

#include "driver/analysis/analysis.h"
#include "driver/checker/memory/pending_copies.h"
#include "driver/checker/memory/shadow.h"
#include "driver/checker/memory/trial_memory.h"
#include "driver/checker/memory/unset_memory.h"
#include "driver/checker/oclgrind.h"
#include "driver/checker/program/source_lines.h"
#include "driver/checker/rounding_errors.h"
#include "driver/checker/sub_groups.h"

namespace clharvest {

// Oclgrind is given the trial's units as a row of groups, and the replaced
// work-item functions make each seem to be where it belongs in the launch.
class Observer : public oclgrind::Plugin {
 public:
  Observer(const Analysis& analysis, const SourceLines& lines,
           const CompilerFreedom& freedom, const Trial& trial,
           oclgrind::Kernel& kernel);

  // Once.
  Trace Run(oclgrind::Context& context);

  const Shape& shape() const { return shape_; }
  Point GlobalId(const oclgrind::WorkItem& item) const;

  // Whether the pixel is in the image. The trace says so if it is not.
  bool CheckPixel(const oclgrind::WorkItem& item, const oclgrind::Image& image,
                  const Point& pixel, bool writes);

  // See SubGroups::Call().
  void CallSubGroupFunction(oclgrind::WorkItem& item,
                            oclgrind::TypedValue& result);

  // Ends the trial after the present instruction.
  void GiveUp(const std::string& reason);

 private:
  enum class Action { kRead, kWrite, kAtomic };

  struct Event {
    const oclgrind::Memory& memory;
    // Null for a copy, which a whole group makes.
    const oclgrind::WorkItem* item;
    Action action;
    uint64_t address;
    size_t bytes;
    const uint8_t* data = nullptr;
  };

  bool isThreadSafe() const override { return false; }
  void kernelBegin(const oclgrind::KernelInvocation* invocation) override;
  void workGroupBegin(const oclgrind::WorkGroup* group) override;
  void workGroupBarrier(const oclgrind::WorkGroup* group,
                        uint32_t flags) override;
  void workGroupComplete(const oclgrind::WorkGroup* group) override;
  void instructionExecuted(const oclgrind::WorkItem* item,
                           const llvm::Instruction* instruction,
                           const oclgrind::TypedValue& result) override;
  void log(oclgrind::MessageType type, const char* message) override;
  void memoryAllocated(const oclgrind::Memory* memory, size_t address,
                       size_t size, cl_mem_flags flags,
                       const uint8_t* data) override;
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

  void Observe(const Event& event);
  void Record(const Event& event, const Location& location);
  void ObservePrivate(const Event& event);
  void WatchCopies(const Event& event, const Location& location);
  void NoteUnsetRead(const Event& event, const Location& location);
  void RefuseAccess(const Event& event, const Location& location);
  void Fail(Fault::Kind kind, const oclgrind::WorkItem* item, bool writes,
            const std::string& what);
  Fault FaultOf(Fault::Kind kind, const oclgrind::WorkItem* item, bool writes,
                const std::string& what) const;
  void Visit(const oclgrind::WorkItem& item, size_t site);
  void StopIfDone();

  const llvm::Instruction* InstructionOf(const oclgrind::WorkItem* item) const;
  std::optional<size_t> SiteOf(const oclgrind::WorkItem* item,
                               bool writes) const;
  size_t PlaceInUnit(const oclgrind::WorkItem* item) const;
  Point OriginOf(size_t unit) const;
  Point IdOf(uint32_t number) const;
  std::string Name(Point id) const;
  std::string ObjectName(const Event& event, const Location& location) const;

  const Analysis& analysis_;
  const SourceLines& lines_;
  const Trial& trial_;
  oclgrind::Kernel& kernel_;
  Shape shape_;
  Point unit_shape_;
  size_t unit_items_;
  TrialMemory memory_;
  Shadow global_shadow_;
  Shadow local_shadow_;
  UnsetPrivateMemory unset_;
  PendingCopies copies_;
  SubGroups sub_groups_;
  Trace trace_;
  RoundingErrors rounding_;

  const oclgrind::KernelInvocation* invocation_ = nullptr;
  bool stopping_ = false;
  // The present instruction has read nothing.
  bool read_refused_ = false;
  size_t unit_ = 0;
  Point origin_{};
  // The counts of instructions at which the unit began, and must have ended.
  int64_t begun_ = 0;
  int64_t deadline_ = 0;
  // For each work-item of the unit.
  std::vector<bool> wrote_;
  // For each site and work-item of the unit.
  std::vector<bool> visited_;
  const llvm::Instruction* last_copy_ = nullptr;
};

}  // namespace clharvest
