// What comes with a kernel but is no part of its program: labels, launches of
// its own, and the record of guessed macros.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clharvest/v1/kernel.pb.h"
#include "db/connection.h"

namespace clharvest {

// Adds those of `notes`, whose launches are canonical. Returns the names of the
// labels that had another value.
std::vector<std::string> AddKernelNotes(Connection& connection, int64_t id,
                                        const v1::Kernel& notes);

// Whether they would tell the kernel something new, where `stored` is its row.
bool HasNewNotes(const v1::Kernel& stored, const v1::Kernel& notes);

// Without the content of their data.
std::vector<v1::LaunchSpec> LoadOwnLaunches(Connection& connection, int64_t id);

}  // namespace clharvest
