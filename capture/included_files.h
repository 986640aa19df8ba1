// Finds the files that a source may include, while they are still there. It
// errs towards too many, and the importer keeps those that are named.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace clharvest::capture {

// Returns their content by absolute path. `texts` are a source and the headers
// that came with it in memory.
std::map<std::string, std::string> ReadIncludedFiles(
    const std::vector<std::string>& texts, const std::string& build_options,
    const std::filesystem::path& working_folder);

}  // namespace clharvest::capture
