// From a kernel's integers and pointers to formulas.
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "driver/analysis/data_flow.h"
#include "driver/planner/formula.h"

namespace llvm {
class CallInst;
class DominatorTree;
class GEPOperator;
class ICmpInst;
class Loop;
class LoopInfo;
class PHINode;
}  // namespace llvm

namespace clharvest {

class Terms {
 public:
  // All must outlive this.
  struct Context {
    const llvm::Function& kernel;
    const llvm::DominatorTree& dominators;
    const llvm::LoopInfo& loops;
    const DataFlow& flow;
    const std::vector<Slot>& slots;
    Formulas& formulas;
    int64_t sub_group_size = 1;
  };

  explicit Terms(const Context& context) : in_(context) {}

  const Context& context() const { return in_; }

  // One lane of an integer. For a pointer, its offset in bytes from its root.
  TermId Of(const llvm::Value* value, int64_t lane = 0);

  // The offset of the byte after the access.
  TermId EndOf(const MemoryAccess& access);

  // Negative where an ordering comparison holds.
  TermId ExcessOf(const llvm::ICmpInst& compare);

  // The turns that a loop has made, if it has a counter that says so.
  std::optional<TermId> TurnsOf(const llvm::Loop& loop);

 private:
  // Each gives nothing if the value cannot be expressed.
  std::optional<TermId> Translate(const llvm::Value& value, int64_t lane);
  std::optional<TermId> OfInstruction(const llvm::Instruction& instruction,
                                      int64_t lane);
  std::optional<TermId> OfLanes(const llvm::Instruction& instruction,
                                int64_t lane);
  std::optional<TermId> OfCall(const llvm::CallInst& call, int64_t lane);
  std::optional<TermId> OfSubGroups(std::string_view function);
  std::optional<TermId> OfLoad(const llvm::Instruction& load, int64_t lane);
  std::optional<TermId> OfTicket(const llvm::CallInst& call);
  std::optional<TermId> OfLoopVariable(const llvm::PHINode& variable,
                                       int64_t lane);
  std::optional<TermId> OfMerge(const llvm::PHINode& merge, int64_t lane);
  TermId OfElement(const llvm::GEPOperator& element);

  TermId Make(Op op, TermId a, TermId b) {
    return in_.formulas.Make(op, {a, b});
  }
  TermId Number(int64_t number) {
    return in_.formulas.Constant(static_cast<double>(number));
  }

  Context in_;
  std::map<std::pair<const llvm::Value*, int64_t>, TermId> known_;
  std::map<const llvm::Loop*, std::optional<TermId>> turns_;
  int depth_ = 0;
};

}  // namespace clharvest
