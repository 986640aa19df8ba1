// Reads the SQLite files that are to be imported.
#pragma once

#include <filesystem>
#include <string>

#include "base/limits.h"
#include "clharvest/v1/import.pb.h"
#include "db/imports/records.h"

namespace clharvest {

// Reads a clharvest database, or one of the Python tooling that came before. It
// may change the file `copy`; `path` is that file's name in messages. A file
// that is damaged, of a newer version or neither of the two fails before `sink`
// gets anything.
Status ReadDatabase(const std::filesystem::path& copy, const std::string& path,
                    const v1::ImportOptions& options, const Limits& limits,
                    const DataSink& data_sink, const RecordSink& sink);

}  // namespace clharvest
