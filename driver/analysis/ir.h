// Small questions about the IR of an isolated kernel.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace llvm {
class Function;
class Instruction;
class Value;
}  // namespace llvm

namespace clharvest {

// SPIR's numbers.
enum AddressSpace : unsigned { kPrivate, kGlobal, kConstant, kLocal };

// The source name of what `value` calls. Empty if it is not a call.
std::string_view CalleeName(const llvm::Value& value);

struct MemoryAccess {
  // Or an image.
  const llvm::Value* pointer = nullptr;
  AddressSpace space = kPrivate;
  bool reads = false;
  bool writes = false;
  // 0 if it is not fixed.
  int64_t bytes = 0;
  // What else decides the address: vload's offset, which counts in `bytes`, an
  // image's coordinates, or the length of a copy.
  const llvm::Value* index = nullptr;
};

// A copy has two: the read, then the write.
std::vector<MemoryAccess> AccessesOf(const llvm::Instruction& instruction);

// The arguments and variables that `pointer` may point into.
std::vector<const llvm::Value*> RootsOf(const llvm::Value& pointer,
                                        const llvm::Function& kernel);

// The size of a root that is a variable, and otherwise 0.
int64_t VariableBytes(const llvm::Value& root, const llvm::Function& kernel);

// Some bytes of one element of what a root points to.
struct Place {
  const llvm::Value* root = nullptr;
  int64_t begin = 0;
  int64_t end = 0;
  // The access covers just these bytes, rather than some of them.
  bool exact = false;

  bool Overlaps(int64_t from, int64_t to) const {
    return begin < to && from < end;
  }
};

// One for each root.
std::vector<Place> PlacesOf(const MemoryAccess& access,
                            const llvm::Function& kernel);

// The dimension that a call to a work-item function asks about, if it is fixed.
std::optional<int> DimensionOf(const llvm::Value& call);

bool IsIdFunction(std::string_view name);

}  // namespace clharvest
