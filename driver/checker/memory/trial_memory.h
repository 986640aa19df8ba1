// The arguments of one trial, as Oclgrind holds them.
#pragma once

#include <deque>
#include <map>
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
  // Null for local memory. The views of one buffer share it.
  std::shared_ptr<LazyBuffer> content;
  // The layout of that content.
  std::vector<v1::Field> fields;
  int64_t element_bytes = 1;
  // Where a view starts in it.
  int64_t start = 0;
  // The address by which the shadow knows the region's first byte. All views of
  // a buffer go by the first one's addresses, counted from the buffer's start.
  uint64_t shadow = 0;
  bool is_aliased = false;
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
  TrialMemory(const Trial& trial, const KernelFacts& facts,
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
  // Returns the address of a buffer or image.
  uint64_t Allocate(int index, Region& region);
  void SetBytes(unsigned index, const void* data, size_t bytes);

  const Trial& trial_;
  const KernelFacts& facts_;
  oclgrind::Kernel& kernel_;
  oclgrind::Memory& global_memory_;
  std::deque<Region> regions_;
  // The first view of each named buffer.
  std::map<std::string, Region*> first_views_;
  // By the number of Oclgrind's buffer.
  std::vector<Region*> global_;
  std::vector<Region*> local_;
};

}  // namespace clharvest
