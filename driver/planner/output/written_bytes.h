// Looking up what a simulation wrote. Pure functions.
#pragma once

#include <optional>
#include <vector>

#include "clharvest/worker/output.pb.h"

namespace clharvest {

using WrittenList = std::vector<worker::WrittenBytes>;

// Adds one byte, which must come after all that the list holds.
void AppendWritten(int argument, int64_t offset, char byte, WrittenList& list);

// Returns the byte that was written there, if one was.
std::optional<char> WrittenAt(const WrittenList& list, int argument,
                              int64_t offset);

// Whether the two wrote different bytes to some one place.
bool ValuesDiffer(const WrittenList& first, const WrittenList& second);

}  // namespace clharvest
