// Which row a kernel has: the rules that adding and importing share.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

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

// Gives the row this program, name and signature unless it has a program, and
// the counts unless it has some. A program id of 0 gives only the counts.
void CompleteKernel(Connection& connection, int64_t id, const Placement& place,
                    const v1::Kernel& kernel, bool counts_imported);

}  // namespace clharvest
