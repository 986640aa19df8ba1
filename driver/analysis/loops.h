// Recognising the counters of loops, and the tests that end them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace llvm {
class Loop;
class PHINode;
class Value;
}  // namespace llvm

namespace clharvest {

// A variable that each turn adds to, scales or shifts.
struct Counter {
  const llvm::Value* start = nullptr;
  const llvm::Value* step = nullptr;
  bool falls = false;
  // What each turn adds, in steps: 1 or -1, or the bytes of a pointer's
  // element. It is 0 if a turn scales or shifts the variable.
  int64_t units = 0;
  // The test that compares it with `limit`, if there is one.
  const llvm::Value* test = nullptr;
  const llvm::Value* limit = nullptr;
  // It stops short of the limit.
  bool exclusive = false;
};

// The comparisons and other values that decide whether the loop goes on.
std::vector<const llvm::Value*> ExitTests(const llvm::Loop& loop);

// Whether it writes to a buffer or an image.
bool WritesOutput(const llvm::Loop& loop);

// For a variable in the loop's header.
std::optional<Counter> AsCounter(const llvm::PHINode& variable,
                                 const llvm::Loop& loop);

}  // namespace clharvest
