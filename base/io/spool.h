#pragma once

#include <cstdint>
#include <string>

#include "base/io/unique_fd.h"

namespace clharvest {

// Holds pieces of text for later: the first few megabytes in memory, the rest
// in a temporary file that has no name and so cannot be left behind. Put() and
// Get() throw if the disk fails, as an allocation would. Not thread-safe.
class Spool {
 public:
  struct Piece {
    std::string text;  // Empty if it is in the file.
    int64_t offset = 0;
    size_t size = 0;
  };

  Piece Put(std::string text);
  std::string Get(const Piece& piece) const;

  int64_t bytes() const { return bytes_; }

 private:
  UniqueFd file_;
  int64_t bytes_ = 0;
};

}  // namespace clharvest
