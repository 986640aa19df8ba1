#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>

#include "clharvest/v1/kernel.pb.h"

namespace clang {
class FunctionDecl;
}  // namespace clang

namespace clharvest {

// The six Grewe counts of each function in one program, as docs/features.md
// defines them. Their quirks are deliberate: published data sets have them.
class FunctionCounts {
 public:
  using Counts = std::array<int64_t, 6>;
  // No value where the counts are unknown.
  using ByFunction =
      std::map<const clang::FunctionDecl*, std::optional<Counts>>;

  // Counts the next definition, in source order. There are no counts if it does
  // not parse, if it calls a function that has none, or if they overflow.
  std::optional<v1::GreweCounts> Add(clang::FunctionDecl& definition,
                                     bool parses);

 private:
  ByFunction earlier_;
};

}  // namespace clharvest
