#include "driver/analysis/data_flow.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>

#include "model/launch/scalar_type.h"

namespace clharvest {
namespace {

// Sources are hints, so a flow that is still spreading then is left at that.
constexpr int kMaxPasses = 8;

}  // namespace

bool Sources::Add(const Sources& other) {
  const auto before = std::tuple(slots.size(), ids, varies, turns);
  slots.insert(other.slots.begin(), other.slots.end());
  ids |= other.ids;
  varies |= other.varies;
  turns = turns || other.turns;
  return before != std::tuple(slots.size(), ids, varies, turns);
}

DataFlow::DataFlow(const llvm::Function& kernel,
                   const std::vector<const llvm::BasicBlock*>& blocks,
                   const std::vector<Slot>& slots)
    : kernel_(kernel), slots_(slots) {
  for (size_t i = 0; i < slots.size(); ++i) {
    const llvm::Value* argument =
        kernel.getArg(static_cast<unsigned>(slots[i].argument));
    if (!argument->getType()->isPointerTy()) sources_[argument].slots.insert(i);
  }
  std::unordered_set<const llvm::BasicBlock*> seen;
  for (const llvm::BasicBlock* block : blocks) {
    seen.insert(block);
    for (const llvm::BasicBlock* next : llvm::successors(block)) {
      if (seen.contains(next)) loop_headers_.insert(next);
    }
    for (const llvm::Instruction& instruction : *block) {
      for (const MemoryAccess& access : AccessesOf(instruction)) {
        if (!access.writes) continue;
        for (const Place& place : PlacesOf(access, kernel)) {
          writes_[place.root].push_back({&instruction, place});
        }
      }
    }
  }
  bool changed = true;
  for (int pass = 0; changed && pass < kMaxPasses; ++pass) {
    changed = false;
    for (const llvm::BasicBlock* block : blocks) {
      for (const llvm::Instruction& instruction : *block) {
        const Sources found = Evaluate(instruction);
        changed = sources_[&instruction].Add(found) || changed;
      }
    }
  }
}

const Sources& DataFlow::Of(const llvm::Value* value) const {
  const auto found = sources_.find(value);
  return found == sources_.end() ? none_ : found->second;
}

Sources DataFlow::OfAddress(const MemoryAccess& access) const {
  Sources sources = Of(access.pointer);
  sources.Add(Of(access.index));
  return sources;
}

std::vector<size_t> DataFlow::SlotsAt(const Place& place) const {
  std::vector<size_t> found;
  const auto* argument = llvm::dyn_cast<llvm::Argument>(place.root);
  for (size_t i = 0; argument != nullptr && i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (slot.argument != static_cast<int>(argument->getArgNo())) continue;
    const int64_t lane_bytes = ScalarBytes(slot.field.scalar_type());
    const bool is_last = i + 1 == slots_.size() || slots_[i + 1].lane == 0;
    const int64_t end = is_last ? slot.field.lanes() : slot.lane + 1;
    if (place.Overlaps(slot.field.offset() + slot.lane * lane_bytes,
                       slot.field.offset() + end * lane_bytes)) {
      found.push_back(i);
    }
  }
  return found;
}

std::optional<size_t> DataFlow::SlotOf(const llvm::Value& argument,
                                       int64_t lane) const {
  if (!llvm::isa<llvm::Argument>(argument)) return std::nullopt;
  for (const size_t slot : Of(&argument).slots) {
    if (slots_[slot].lane == lane) return slot;
  }
  return std::nullopt;
}

std::vector<DataFlow::Write> DataFlow::WritesTo(const Place& place) const {
  std::vector<Write> found;
  const auto writes = writes_.find(place.root);
  if (writes == writes_.end()) return found;
  for (const Write& write : writes->second) {
    if (write.place.Overlaps(place.begin, place.end)) found.push_back(write);
  }
  return found;
}

Place DataFlow::Original(Place place) const {
  for (int copies = 0; copies < 8 && llvm::isa<llvm::AllocaInst>(place.root);
       ++copies) {
    const std::vector<Write> writes = WritesTo(place);
    if (writes.size() != 1 || !writes[0].place.exact) break;
    const std::vector<MemoryAccess> copy = AccessesOf(*writes[0].instruction);
    if (copy.size() != 2) break;
    const std::vector<Place> from = PlacesOf(copy[0], kernel_);
    if (from.size() != 1 || !from[0].exact) break;
    const int64_t shift = from[0].begin - writes[0].place.begin;
    place = {from[0].root, place.begin + shift, place.end + shift, place.exact};
  }
  return place;
}

Sources DataFlow::Content(const Place& place) const {
  const Place original = Original(place);
  Sources sources;
  for (const size_t slot : SlotsAt(original)) sources.slots.insert(slot);
  for (const Write& write : WritesTo(original)) {
    sources.Add(Of(write.instruction));
  }
  if (original.root != place.root) {
    sources.varies |= Of(WritesTo(place)[0].instruction).varies;
  }
  if (!llvm::isa<llvm::AllocaInst>(original.root)) sources.ids = 0;
  return sources;
}

Sources DataFlow::Evaluate(const llvm::Instruction& instruction) const {
  Sources sources;
  if (IsIdFunction(CalleeName(instruction))) {
    sources.ids = sources.varies = 1U << DimensionOf(instruction).value_or(0);
    return sources;
  }
  if (llvm::isa<llvm::ExtractElementInst>(instruction)) {
    const auto* lane =
        llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
    const std::optional<size_t> slot =
        lane == nullptr
            ? std::nullopt
            : SlotOf(*instruction.getOperand(0), lane->getSExtValue());
    if (slot) return {.slots = {*slot}};
  }
  std::set<const llvm::Value*> addresses;
  for (const MemoryAccess& access : AccessesOf(instruction)) {
    addresses.insert({access.pointer, access.index});
    const Sources address = OfAddress(access);
    sources.Add({.varies = address.varies, .turns = address.turns});
    if (!access.reads) continue;
    for (const Place& place : PlacesOf(access, kernel_)) {
      sources.Add(Content(place));
    }
    // An atomic gives each work-item another number.
    if (access.writes) sources.varies |= 1;
  }
  for (const llvm::Value* operand : instruction.operand_values()) {
    if (!addresses.contains(operand)) sources.Add(Of(operand));
  }
  if (llvm::isa<llvm::PHINode>(instruction) &&
      loop_headers_.contains(instruction.getParent())) {
    sources.turns = true;
  }
  return sources;
}

}  // namespace clharvest
