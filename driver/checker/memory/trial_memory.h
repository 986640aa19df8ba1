// The arguments of one trial, as Oclgrind holds them.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "driver/checker/memory/lazy_buffer.h"
#include "driver/checker/oclgrind.h"
#include "driver/planner/simulator.h"

namespace clharvest {

// What a pointer or image argument refers to.
struct Region {
  size_t argument = 0;
  // For an open-ended buffer, what it may grow to.
  int64_t bytes = 0;
  bool open_ended = false;
  // Null for local memory.
  std::unique_ptr<LazyBuffer> content;
  oclgrind::Image image{};
};

// An address, taken apart.
struct Location {
  uint64_t base = 0;
  // Negative just before the object.
  int64_t offset = 0;
  // Null if the object is not an argument.
  Region* region = nullptr;
};

class TrialMemory {
 public:
  // Sets the kernel's arguments, which hold until this is destroyed.
  TrialMemory(const Trial& trial, const DataFiles* data,
              oclgrind::Kernel& kernel);
  TrialMemory(const TrialMemory&) = delete;
  TrialMemory& operator=(const TrialMemory&) = delete;
  ~TrialMemory();

  // Each group has local memory of its own.
  void BeginGroup(const oclgrind::WorkGroup& group);

  Location Locate(unsigned address_space, uint64_t address) const;

 private:
  void SetArgument(int index);
  void SetSampler(unsigned index, const v1::Sampler& sampler);
  Region& AddRegion(int index);
  void SetBytes(unsigned index, const void* data, size_t bytes);

  const Trial& trial_;
  const DataFiles* data_;
  oclgrind::Kernel& kernel_;
  oclgrind::Memory& global_memory_;
  std::deque<Region> regions_;
  // By the number of Oclgrind's buffer.
  std::vector<Region*> global_;
  std::vector<Region*> local_;
};

}  // namespace clharvest
