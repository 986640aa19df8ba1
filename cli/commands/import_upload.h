// Sends files to the server's importer.
#pragma once

#include <string>
#include <vector>

#include "cli/commands/commands.h"

namespace clharvest {

// A path is a file, a folder or "-". One that cannot be read counts as
// rejected.
StatusOr<v1::ImportResponse> ImportPaths(const Invocation& call,
                                         const v1::ImportOptions& options,
                                         const std::vector<std::string>& paths);

// Prints them to stderr.
void PrintNotices(const v1::ImportResponse& response);

}  // namespace clharvest
