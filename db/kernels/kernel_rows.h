// Which row a kernel has: the rules that adding and importing share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clharvest/v1/kernel.pb.h"
#include "db/connection.h"

namespace clharvest {

// A program under one origin.
struct Placement {
  int64_t program_id = 0;
  std::string origin;
  std::string path;
};

// The rows without source that a kernel may take.
enum class Waiting {
  kAny,
  // Not those that an import marked as possibly some other kernel's.
  kUnmarked,
};

// The row that kernel `name` has or should take: its own; else the one that
// waits for its source under the origin X or X:name, unless several do; else
// the nameless one of its program.
std::optional<int64_t> RowFor(Connection& connection, const Placement& place,
                              const std::string& name, Waiting waiting);

// What an import or an `add` knows of a kernel.
struct Offer {
  v1::Kernel kernel;  // Its name, path, signature and counts.
  std::optional<int64_t> program_id;
  bool is_draft = false;
  bool counts_imported = false;
};

// Gives the row the program, with its name and signature, unless it has one,
// and the counts unless it has some.
void TakeOffer(Connection& connection, int64_t id, const Offer& offer);

// Remembers an offer, for when the import that got there first is removed.
void KeepOffer(Connection& connection, int64_t id, const Offer& offer,
               std::optional<int64_t> import_id);

// Makes the kernels that an import made offers for what they would be without
// it. One that was added or driven here keeps its program. Returns their ids.
std::vector<int64_t> RetakeOffers(Connection& connection, int64_t import_id);

}  // namespace clharvest
