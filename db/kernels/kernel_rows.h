// Decides which row of the table `kernel` a kernel gets. Adding and importing
// share these rules.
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

// An import can leave rows that wait for their source. This says which of them
// a kernel may take.
enum class Waiting {
  kAny,
  // Only rows whose `slot` column is NULL. The others may belong to another
  // kernel of the same name.
  kUnmarked,
};

// Returns the row that kernel `name` has or should take. That is its own row;
// else the row that waits for a source under the origin X or X:name, unless
// several do; else the nameless row of its program.
std::optional<int64_t> RowFor(Connection& connection, const Placement& place,
                              const std::string& name, Waiting waiting);

// What an import or an `add` knows of a kernel.
struct Offer {
  v1::Kernel kernel;  // Its name, path, signature and counts.
  std::optional<int64_t> program_id;
  bool is_draft = false;
  bool counts_imported = false;
};

// Gives row `id` the offer's program, name and signature unless it has a
// program, and the offer's counts unless it has counts.
void TakeOffer(Connection& connection, int64_t id, const Offer& offer);

// Stores an offer, so that RetakeOffers() can apply it if the import that
// filled the row first is removed.
void KeepOffer(Connection& connection, int64_t id, const Offer& offer,
               std::optional<int64_t> import_id);

// Deletes an import's offers, and rebuilds the rows that they were for from the
// remaining offers. A kernel that was added or driven here keeps its program.
// Returns the rows' ids.
std::vector<int64_t> RetakeOffers(Connection& connection, int64_t import_id);

}  // namespace clharvest
