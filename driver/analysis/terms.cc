#include "driver/analysis/terms.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "driver/analysis/loops.h"
#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// A longer chain of instructions counts as unknown, which bounds the recursion.
constexpr int kMaxDepth = 200;

std::optional<Op> ArithmeticOf(unsigned opcode) {
  using I = llvm::Instruction;
  static const std::map<unsigned, Op> ops = {
      {I::Add, Op::kAdd},         {I::Sub, Op::kSubtract},
      {I::Mul, Op::kMultiply},    {I::SDiv, Op::kDivide},
      {I::UDiv, Op::kDivide},     {I::SRem, Op::kRemainder},
      {I::URem, Op::kRemainder},  {I::Shl, Op::kShiftLeft},
      {I::LShr, Op::kShiftRight}, {I::AShr, Op::kShiftRight},
      {I::And, Op::kAnd},         {I::Or, Op::kOr},
      {I::Xor, Op::kXor}};
  const auto found = ops.find(opcode);
  return found == ops.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Op> WorkItemFunction(std::string_view name) {
  static const std::map<std::string_view, Op> ops = {
      {"get_global_id", Op::kGlobalId},
      {"get_local_id", Op::kLocalId},
      {"get_group_id", Op::kGroupId},
      {"get_global_size", Op::kGlobalSize},
      {"get_local_size", Op::kLocalSize},
      {"get_num_groups", Op::kGroupCount},
      {"get_global_offset", Op::kGlobalOffset}};
  const auto found = ops.find(name);
  return found == ops.end() ? std::nullopt : std::optional(found->second);
}

std::optional<int64_t> Fixed(const llvm::Value* value) {
  const auto* number = llvm::dyn_cast_or_null<llvm::ConstantInt>(value);
  if (number == nullptr || number->getBitWidth() > 64) return std::nullopt;
  return number->getBitWidth() == 1 ? number->isOne() : number->getSExtValue();
}

int64_t LaneBytes(const llvm::Value& value) {
  return value.getType()->getScalarSizeInBits() / 8;
}

}  // namespace

TermId Terms::Of(const llvm::Value* value, int64_t lane) {
  if (!value->getType()->isVectorTy()) lane = 0;
  const auto [entry, is_new] = known_.try_emplace({value, lane});
  if (!is_new) return entry->second;
  // Which is also what a value that depends on itself finds.
  entry->second = in_.formulas.Unknown(in_.flow.Of(value).varies);
  if (depth_ == kMaxDepth || value->getType()->isFPOrFPVectorTy()) {
    return entry->second;
  }
  ++depth_;
  entry->second = Translate(*value, lane).value_or(entry->second);
  --depth_;
  return entry->second;
}

TermId Terms::EndOf(const MemoryAccess& access) {
  if (access.bytes == 0) {
    return in_.formulas.Unknown(in_.flow.OfAddress(access).varies);
  }
  const TermId end = Make(Op::kAdd, Of(access.pointer), Number(access.bytes));
  if (access.index == nullptr) return end;
  return Make(Op::kAdd, end,
              Make(Op::kMultiply, Of(access.index), Number(access.bytes)));
}

TermId Terms::ExcessOf(const llvm::ICmpInst& compare) {
  const auto predicate = compare.getPredicate();
  const bool greater =
      llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate);
  // Negating and adding keeps a difference from passing for a remainder.
  const TermId difference = Make(
      Op::kAdd, Of(compare.getOperand(greater ? 1 : 0)),
      Make(Op::kMultiply, Of(compare.getOperand(greater ? 0 : 1)), Number(-1)));
  return compare.isTrueWhenEqual() ? Make(Op::kAdd, difference, Number(-1))
                                   : difference;
}

std::optional<TermId> Terms::Translate(const llvm::Value& value, int64_t lane) {
  if (const auto* element = llvm::dyn_cast<llvm::GEPOperator>(&value)) {
    return OfElement(*element);
  }
  if (value.getType()->isPointerTy()) {
    if (llvm::isa<llvm::Argument, llvm::AllocaInst, llvm::GlobalVariable>(
            value)) {
      return Number(0);
    }
    if (const auto* cast = llvm::dyn_cast<llvm::BitCastOperator>(&value)) {
      return Of(cast->getOperand(0));
    }
  }
  if (const auto slot = in_.flow.SlotOf(value, lane)) {
    return in_.formulas.Make(Op::kSlot, {}, static_cast<double>(*slot));
  }
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(&value)) {
    const std::optional<int64_t> number =
        Fixed(value.getType()->isVectorTy()
                  ? constant->getAggregateElement(static_cast<unsigned>(lane))
                  : constant);
    return number ? std::optional(Number(*number)) : std::nullopt;
  }
  const auto* instruction = llvm::dyn_cast<llvm::Instruction>(&value);
  return instruction == nullptr ? std::nullopt
                                : OfInstruction(*instruction, lane);
}

std::optional<TermId> Terms::OfInstruction(const llvm::Instruction& instruction,
                                           int64_t lane) {
  const auto operand = [&](unsigned i) {
    return Of(instruction.getOperand(i), lane);
  };
  if (const std::optional<Op> op = ArithmeticOf(instruction.getOpcode())) {
    return Make(*op, operand(0), operand(1));
  }
  switch (instruction.getOpcode()) {
    case llvm::Instruction::ZExt:
      if (LaneBytes(*instruction.getOperand(0)) == 1 &&
          in_.formulas[operand(0)].op != Op::kSlot) {
        return Make(Op::kAnd, operand(0), Number(UINT8_MAX));
      }
      return operand(0);
    case llvm::Instruction::SExt:
    case llvm::Instruction::Trunc:
      return operand(0);
    case llvm::Instruction::ICmp: {
      const auto& compare = llvm::cast<llvm::ICmpInst>(instruction);
      if (compare.getType()->isVectorTy()) return std::nullopt;
      if (!compare.isEquality()) {
        return Make(Op::kLess, ExcessOf(compare), Number(0));
      }
      const TermId equal = Make(Op::kEqual, operand(0), operand(1));
      return compare.isTrueWhenEqual() ? equal
                                       : Make(Op::kSubtract, Number(1), equal);
    }
    case llvm::Instruction::Select:
      return in_.formulas.Make(Op::kSelect,
                               {operand(0), operand(1), operand(2)});
    case llvm::Instruction::PHI:
      return OfMerge(llvm::cast<llvm::PHINode>(instruction), lane);
    case llvm::Instruction::Load:
      return OfLoad(instruction, lane);
    case llvm::Instruction::Call:
      return OfCall(llvm::cast<llvm::CallInst>(instruction), lane);
    default:
      return OfLanes(instruction, lane);
  }
}

std::optional<TermId> Terms::OfLanes(const llvm::Instruction& instruction,
                                     int64_t lane) {
  if (llvm::isa<llvm::ExtractElementInst>(instruction)) {
    if (const auto which = Fixed(instruction.getOperand(1))) {
      return Of(instruction.getOperand(0), *which);
    }
  } else if (llvm::isa<llvm::InsertElementInst>(instruction)) {
    if (const auto which = Fixed(instruction.getOperand(2))) {
      return Of(instruction.getOperand(*which == lane ? 1 : 0), lane);
    }
  } else if (const auto* shuffle =
                 llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    const int64_t lanes =
        llvm::cast<llvm::FixedVectorType>(shuffle->getOperand(0)->getType())
            ->getNumElements();
    const llvm::ArrayRef<int> mask = shuffle->getShuffleMask();
    const auto at = static_cast<size_t>(lane);
    if (at < mask.size() && mask[at] >= 0) {
      return Of(shuffle->getOperand(mask[at] < lanes ? 0 : 1),
                mask[at] % lanes);
    }
  }
  return std::nullopt;
}

std::optional<TermId> Terms::OfCall(const llvm::CallInst& call, int64_t lane) {
  const std::string_view name = CalleeName(call);
  const auto operand = [&](unsigned i) { return Of(call.getOperand(i), lane); };
  if (const std::optional<Op> op = WorkItemFunction(name)) {
    const std::optional<int> dimension = DimensionOf(call);
    if (!dimension) return std::nullopt;
    return in_.formulas.Make(*op, {}, *dimension);
  }
  if (name.starts_with("get_")) return OfSubGroups(name);
  if (name.starts_with("convert_")) return operand(0);
  if (name == "min" || name == "max") {
    return Make(name == "min" ? Op::kMin : Op::kMax, operand(0), operand(1));
  }
  if (name == "clamp") {
    return Make(Op::kMin, Make(Op::kMax, operand(0), operand(1)), operand(2));
  }
  if (name == "mul24" || name == "mad24") {
    const TermId product = Make(Op::kMultiply, operand(0), operand(1));
    return name == "mul24" ? product : Make(Op::kAdd, product, operand(2));
  }
  if (name.starts_with("vload")) return OfLoad(call, lane);
  if (name.starts_with("atom")) return OfTicket(call);
  return std::nullopt;
}

// As in a group of one row.
std::optional<TermId> Terms::OfSubGroups(std::string_view function) {
  if (function.find("sub_group") == std::string_view::npos) return std::nullopt;
  const TermId size = Number(in_.sub_group_size);
  if (function.ends_with("_size")) return size;
  const TermId items = in_.formulas.Make(
      function.ends_with("_id") ? Op::kLocalId : Op::kLocalSize, {}, 0);
  return Make(function.ends_with("_local_id") ? Op::kRemainder : Op::kDivide,
              items, size);
}

std::optional<TermId> Terms::OfLoad(const llvm::Instruction& load,
                                    int64_t lane) {
  const MemoryAccess access = AccessesOf(load).at(0);
  const std::vector<Place> places = PlacesOf(access, in_.kernel);
  const int64_t bytes = LaneBytes(load);
  if (places.size() != 1 || bytes == 0) return std::nullopt;
  Place place = places[0];
  if (place.exact) {
    place.begin += lane * bytes;
    place.end = place.begin + bytes;
  }
  const Place original = in_.flow.Original(place);
  const std::vector<size_t> slots = in_.flow.SlotsAt(original);
  if (slots.size() == 1) {
    const Slot& slot = in_.slots[slots[0]];
    const v1::ScalarType type = slot.field.scalar_type();
    if (IsFloat(type) || ScalarBytes(type) != bytes) return std::nullopt;
    const auto number = static_cast<double>(slots[0]);
    if (!slot.in_memory) return in_.formulas.Make(Op::kSlot, {}, number);
    const TermId offset =
        original.root == place.root
            ? Make(Op::kAdd, EndOf(access), Number(lane * bytes - access.bytes))
            : in_.formulas.Unknown(in_.flow.Of(&load).varies);
    return in_.formulas.Make(Op::kLoaded, {offset}, number);
  }
  // A part of a vector or struct variable that is set once.
  if (!llvm::isa<llvm::AllocaInst>(original.root) || !original.exact) {
    return std::nullopt;
  }
  const std::vector<DataFlow::Write> writes = in_.flow.WritesTo(original);
  if (writes.size() != 1 || !writes[0].place.exact ||
      !llvm::isa<llvm::StoreInst>(writes[0].instruction)) {
    return std::nullopt;
  }
  const llvm::Value* stored = writes[0].instruction->getOperand(0);
  if (LaneBytes(*stored) != bytes) return std::nullopt;
  return Of(stored, (original.begin - writes[0].place.begin) / bytes);
}

// What an atomic counter gives if every work-item that shares it draws once.
std::optional<TermId> Terms::OfTicket(const llvm::CallInst& call) {
  const std::string_view name = CalleeName(call);
  if (!name.ends_with("_inc") && !name.ends_with("_add")) return std::nullopt;
  const bool is_local = AccessesOf(call).at(0).space == kLocal;
  TermId total = name.ends_with("_inc") ? Number(1) : Of(call.getOperand(1));
  for (const double dimension : {0, 1, 2}) {
    total = Make(Op::kMultiply, total,
                 in_.formulas.Make(is_local ? Op::kLocalSize : Op::kGlobalSize,
                                   {}, dimension));
  }
  return Make(Op::kAdd, OfLoad(call, 0).value_or(Number(0)),
              Make(Op::kRemainder, in_.formulas.Unknown(1), total));
}

std::optional<TermId> Terms::TurnsOf(const llvm::Loop& loop) {
  const auto [entry, is_new] = turns_.try_emplace(&loop);
  for (const llvm::PHINode& variable : loop.getHeader()->phis()) {
    if (!is_new || entry->second) break;
    const std::optional<Counter> counter = AsCounter(variable, loop);
    if (!counter || counter->test == nullptr || counter->units == 0 ||
        in_.flow.Of(counter->start).varies != 0 ||
        !llvm::isa<llvm::ConstantInt>(counter->step))
      continue;
    entry->second = Make(
        Op::kDivide, Make(Op::kSubtract, Of(&variable), Of(counter->start)),
        Make(Op::kMultiply, Of(counter->step), Number(counter->units)));
  }
  return entry->second;
}

std::optional<TermId> Terms::OfLoopVariable(const llvm::PHINode& variable,
                                            int64_t lane) {
  const llvm::Loop& loop = *in_.loops.getLoopFor(variable.getParent());
  const llvm::BasicBlock* before = loop.getLoopPredecessor();
  if (before == nullptr) return std::nullopt;
  const TermId first = Of(variable.getIncomingValueForBlock(before), lane);
  const std::optional<Counter> counter = AsCounter(variable, loop);
  if (!counter)
    return Make(Op::kCounter, first,
                in_.formulas.Unknown(in_.flow.Of(&variable).varies));
  if (counter->limit != nullptr) {
    const int64_t short_by = !counter->exclusive ? 0 : counter->falls ? 1 : -1;
    return Make(Op::kCounter, first,
                Make(Op::kAdd, Of(counter->limit), Number(short_by)));
  }
  // An index that moves along with the loop's own counter.
  const Sources& step = in_.flow.Of(counter->step);
  const std::optional<TermId> turns =
      counter->units == 0 || step.turns ? std::nullopt : TurnsOf(loop);
  if (!turns)
    return Make(Op::kCounter, first, in_.formulas.Unknown(step.varies));
  return Make(Op::kAdd, first,
              Make(Op::kMultiply, *turns,
                   Make(Op::kMultiply, Of(counter->step, lane),
                        Number(counter->units))));
}

std::optional<TermId> Terms::OfMerge(const llvm::PHINode& merge, int64_t lane) {
  const llvm::BasicBlock* block = merge.getParent();
  if (in_.loops.isLoopHeader(block)) {
    return OfLoopVariable(merge, lane);
  }
  if (merge.getNumIncomingValues() > 4) return std::nullopt;
  const llvm::BasicBlock* fork =
      in_.dominators.getNode(block)->getIDom()->getBlock();
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(fork->getTerminator());
  const bool simple = branch != nullptr && branch->isConditional() &&
                      merge.getNumIncomingValues() == 2;
  const auto only_if = [&](unsigned successor, unsigned way) {
    return in_.dominators.dominates(
        llvm::BasicBlockEdge(fork, branch->getSuccessor(successor)),
        merge.getOperandUse(way));
  };
  for (unsigned way = 0; simple && way < 2; ++way) {
    if (only_if(0, way) && only_if(1, 1 - way)) {
      return in_.formulas.Make(
          Op::kSelect,
          {Of(branch->getCondition()), Of(merge.getIncomingValue(way), lane),
           Of(merge.getIncomingValue(1 - way), lane)});
    }
  }
  TermId any = Of(merge.getIncomingValue(0), lane);
  for (unsigned way = 1; way < merge.getNumIncomingValues(); ++way) {
    any = in_.formulas.Make(
        Op::kSelect,
        {in_.formulas.Unknown(in_.flow.Of(fork->getTerminator()).varies), any,
         Of(merge.getIncomingValue(way), lane)});
  }
  return any;
}

TermId Terms::OfElement(const llvm::GEPOperator& element) {
  const llvm::DataLayout& layout = in_.kernel.getParent()->getDataLayout();
  TermId offset = Of(element.getPointerOperand());
  for (auto part = llvm::gep_type_begin(element);
       part != llvm::gep_type_end(element); ++part) {
    const std::optional<int64_t> fixed = Fixed(part.getOperand());
    if (fixed == 0) continue;
    llvm::StructType* record = part.getStructTypeOrNull();
    const TermId bytes = Number(static_cast<int64_t>(
        record == nullptr
            ? layout.getTypeAllocSize(part.getIndexedType()).getFixedSize()
            : layout.getStructLayout(record)->getElementOffset(
                  static_cast<unsigned>(fixed.value()))));
    offset = Make(Op::kAdd, offset,
                  record == nullptr
                      ? Make(Op::kMultiply, Of(part.getOperand()), bytes)
                      : bytes);
  }
  return offset;
}

}  // namespace clharvest
