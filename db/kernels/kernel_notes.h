// A kernel's notes are what comes with it but is no part of its program: its
// labels, its own launches (from a manifest), and the macros that were guessed.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "clharvest/v1/kernel.pb.h"
#include "db/connection.h"

namespace clharvest {

// Adds the notes in `notes` to kernel `id`. Their launches must be canonical.
// Returns the names of the labels that had another value.
std::vector<std::string> AddKernelNotes(Connection& connection, int64_t id,
                                        const v1::Kernel& notes);

// Ties the captured launches among `notes`, which are stored, to a record of an
// import. Each is deleted with the last of its records.
void ClaimCapturedLaunches(Connection& connection, int64_t id,
                           const v1::Kernel& notes, int64_t record_id);

// Returns whether `notes` would change the kernel whose row is `stored`.
bool HasNewNotes(const v1::Kernel& stored, const v1::Kernel& notes);

// Returns the kernel's own launches, without the content of their data files.
std::vector<v1::LaunchSpec> LoadOwnLaunches(Connection& connection, int64_t id);

}  // namespace clharvest
