// Runs one import: it reads files, commits their records and returns a summary.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/io/byte_stream.h"
#include "base/io/scratch_folder.h"
#include "importers/capture/capture_files.h"
#include "importers/reader.h"
#include "importers/record_writer.h"

namespace clharvest {

Status CheckImportOptions(const v1::ImportOptions& options,
                          const Limits& limits);

class Importer {
 public:
  // `store` may be null in a dry run. The references must outlive this object.
  Importer(Store* store, const v1::ImportOptions& options, const Limits& limits,
           Analyzer analyze);
  Importer(const Importer&) = delete;
  Importer& operator=(const Importer&) = delete;

  // Reads a file, which may be an archive. A bad file is noted in the summary;
  // an error status means that the whole import has failed.
  Status Read(ByteStream& bytes, const ImportFile& file);

  // Ends an import whose reading ended with `status`.
  StatusOr<v1::ImportResponse> Finish(Status status);

 private:
  struct Database {
    ImportFile file;
    std::filesystem::path copy;
    bool arrived = false;  // False if only its write-ahead log has come.
  };

  Status ReadMember(ByteStream& bytes, const ImportFile& file);
  Status CopyDatabase(ByteStream& bytes, ImportFile file,
                      std::string_view suffix);
  Status ReadDatabases();
  // Notes why a file failed, unless that ends the import.
  Status Report(const ImportFile& file, const Status& status);

  RecordWriter writer_;
  CaptureFiles captures_;
  ImportContext context_;
  Status fatal_;
  std::set<std::string> named_paths_;
  // SQLite needs a file, and its log beside it, so databases are read at the
  // end.
  std::optional<ScratchFolder> scratch_;
  std::map<std::string, Database> databases_;
};

}  // namespace clharvest
