#pragma once

#include <cstdint>
#include <unordered_set>

#include "model/launch/buffer_content.h"

namespace clharvest {

// An argument's memory, filled only where it is accessed, so that simulating a
// few work-items costs the same whatever the size of the launch.
class LazyBuffer {
 public:
  // Throws if the address space cannot be had.
  LazyBuffer(BufferContent content, int64_t bytes);
  LazyBuffer(const LazyBuffer&) = delete;
  LazyBuffer& operator=(const LazyBuffer&) = delete;
  ~LazyBuffer();

  char* data() const { return data_; }

  // Makes these bytes ready. Returns how many new chunks that took.
  int64_t Touch(int64_t offset, int64_t bytes);

 private:
  BufferContent content_;
  int64_t chunk_elements_;
  int64_t chunk_bytes_;
  size_t mapped_bytes_;
  char* data_;
  std::unordered_set<int64_t> filled_;
  int64_t latest_ = -1;
};

}  // namespace clharvest
