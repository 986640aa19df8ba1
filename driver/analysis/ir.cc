#include "driver/analysis/ir.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include <charconv>

namespace clharvest {
namespace {

int64_t SizeOf(llvm::Type* type, const llvm::DataLayout& layout) {
  return type->isSized() ? static_cast<int64_t>(
                               layout.getTypeAllocSize(type).getFixedSize())
                         : 0;
}

int64_t PointeeSize(const llvm::Value& pointer,
                    const llvm::DataLayout& layout) {
  return SizeOf(pointer.getType()->getPointerElementType(), layout);
}

// The number in "vload4" or "vstorea_half3_rte", with 3 rounded up if aligned.
int64_t LanesIn(std::string_view name) {
  int64_t lanes = 1;
  const size_t digits = std::min(name.find_first_of("12348"), name.size());
  std::from_chars(name.data() + digits, name.data() + name.size(), lanes);
  return lanes == 3 && name.find("a_half") != std::string_view::npos ? 4
                                                                     : lanes;
}

std::vector<MemoryAccess> AccessesOfCall(const llvm::CallInst& call) {
  const llvm::DataLayout& layout = call.getModule()->getDataLayout();
  const std::string_view name = CalleeName(call);
  const auto at = [&](unsigned operand, bool reads, bool writes, int64_t count,
                      const llvm::Value* index = nullptr) {
    const llvm::Value* pointer = call.getArgOperand(operand);
    return MemoryAccess{
        pointer,
        AddressSpace{pointer->getType()->getPointerAddressSpace()},
        reads,
        writes,
        count * PointeeSize(*pointer, layout),
        index};
  };
  if (name.starts_with("llvm.mem")) {
    const auto* length =
        llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(2));
    const int64_t bytes = length == nullptr ? 0 : length->getSExtValue();
    if (name.starts_with("llvm.memset")) return {at(0, false, true, bytes)};
    return {at(1, true, false, bytes), at(0, false, true, bytes)};
  }
  if (name.starts_with("async_work_group")) {
    return {at(1, true, false, 0, call.getArgOperand(2)),
            at(0, false, true, 0, call.getArgOperand(2))};
  }
  if (name.starts_with("vload")) {
    return {at(1, true, false, LanesIn(name), call.getArgOperand(0))};
  }
  if (name.starts_with("vstore")) {
    return {at(2, false, true, LanesIn(name), call.getArgOperand(1))};
  }
  if (name.starts_with("read_image")) {
    return {at(0, true, false, 0, call.getArgOperand(call.arg_size() - 1))};
  }
  if (name.starts_with("write_image")) {
    return {at(0, false, true, 0, call.getArgOperand(1))};
  }
  if (name == "printf" || name == "prefetch" || name == "wait_group_events") {
    return {};
  }
  // Atomics, and functions with a second result such as sincos.
  for (unsigned i = 0; i < call.arg_size(); ++i) {
    const llvm::Value& operand = *call.getArgOperand(i);
    if (operand.getType()->isPointerTy() && PointeeSize(operand, layout) != 0) {
      return {at(i, name.starts_with("atom"), true, 1)};
    }
  }
  return {};
}

// Where `pointer` points within an element of `element` bytes, if that is
// known.
std::optional<Place> PlaceWithin(int64_t element, const llvm::Value* pointer,
                                 const llvm::DataLayout& layout) {
  Place place{.exact = true};
  while (const auto* step = llvm::dyn_cast<llvm::Operator>(pointer)) {
    if (llvm::isa<llvm::GEPOperator>(step)) {
      int64_t outer = element;
      for (auto part = llvm::gep_type_begin(step);
           part != llvm::gep_type_end(step); ++part) {
        const auto* index =
            llvm::dyn_cast<llvm::ConstantInt>(part.getOperand());
        const int64_t size = SizeOf(part.getIndexedType(), layout);
        if (llvm::StructType* record = part.getStructTypeOrNull()) {
          place.begin += static_cast<int64_t>(
              layout.getStructLayout(record)->getElementOffset(
                  static_cast<unsigned>(index->getZExtValue())));
        } else if (index != nullptr) {
          place.begin += index->getSExtValue() % element * size % element;
        } else if (size % element != 0) {
          place.end += outer - size;
          place.exact = false;
        }
        outer = size;
      }
    } else if (!llvm::isa<llvm::BitCastOperator>(step)) {
      break;
    }
    pointer = step->getOperand(0);
  }
  if (PointeeSize(*pointer, layout) != element) return std::nullopt;
  place.begin = (place.begin % element + element) % element;
  place.end += place.begin;
  return place;
}

}  // namespace

std::string_view CalleeName(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  if (call == nullptr) return {};
  llvm::StringRef name = call->getCalledFunction()->getName();
  size_t length = name.size();
  if (name.consume_front("_Z")) name.consumeInteger(10, length);
  return name.take_front(length);
}

std::vector<MemoryAccess> AccessesOf(const llvm::Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    return AccessesOfCall(*call);
  }
  const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
  if (pointer == nullptr) return {};
  const bool reads = llvm::isa<llvm::LoadInst>(instruction);
  return {{pointer, AddressSpace{pointer->getType()->getPointerAddressSpace()},
           reads, !reads,
           PointeeSize(*pointer, instruction.getModule()->getDataLayout())}};
}

std::vector<const llvm::Value*> RootsOf(const llvm::Value& pointer,
                                        const llvm::Function& kernel) {
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(&pointer, objects, nullptr, 0);
  std::vector<const llvm::Value*> roots;
  for (const llvm::Value* object : objects) {
    if (llvm::isa<llvm::Argument, llvm::AllocaInst, llvm::GlobalVariable>(
            object)) {
      roots.push_back(object);
      continue;
    }
    // It came from memory or from an integer.
    for (const llvm::Argument& argument : kernel.args()) {
      if (argument.getType()->isPointerTy() &&
          argument.getType()->getPointerAddressSpace() ==
              pointer.getType()->getPointerAddressSpace()) {
        roots.push_back(&argument);
      }
    }
  }
  return roots;
}

int64_t VariableBytes(const llvm::Value& root, const llvm::Function& kernel) {
  return llvm::isa<llvm::Argument>(root)
             ? 0
             : PointeeSize(root, kernel.getParent()->getDataLayout());
}

std::vector<Place> PlacesOf(const MemoryAccess& access,
                            const llvm::Function& kernel) {
  const llvm::DataLayout& layout = kernel.getParent()->getDataLayout();
  std::vector<Place> places;
  for (const llvm::Value* root : RootsOf(*access.pointer, kernel)) {
    const int64_t element = PointeeSize(*root, layout);
    std::optional<Place> place;
    if (element != 0 && access.bytes != 0 && access.index == nullptr) {
      place = PlaceWithin(element, access.pointer, layout);
    }
    if (place && place->end + access.bytes <= element) {
      places.push_back(
          {root, place->begin, place->end + access.bytes, place->exact});
    } else {
      places.push_back({root, 0, INT32_MAX, false});
    }
  }
  return places;
}

std::optional<int> DimensionOf(const llvm::Value& call) {
  // Sub-groups run along the first.
  if (llvm::cast<llvm::CallInst>(call).arg_empty()) return 0;
  const auto* dimension = llvm::dyn_cast<llvm::ConstantInt>(
      llvm::cast<llvm::CallInst>(call).getOperand(0));
  if (dimension == nullptr || dimension->getZExtValue() > 2)
    return std::nullopt;
  return static_cast<int>(dimension->getZExtValue());
}

bool IsIdFunction(std::string_view name) {
  return name == "get_global_id" || name == "get_local_id" ||
         name == "get_group_id" || name == "get_sub_group_id" ||
         name == "get_sub_group_local_id";
}

}  // namespace clharvest
