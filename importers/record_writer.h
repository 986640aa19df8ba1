#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "clharvest/v1/import.pb.h"
#include "db/imports/imports.h"
#include "db/imports/records.h"
#include "db/store.h"

namespace clharvest {

// Sets the analysis of each source.
using Analyzer = std::function<Status(const std::vector<Source*>&)>;

// Commits the records of one import, many to a transaction, and keeps its
// summary. An import that adds nothing leaves no trace.
class RecordWriter {
 public:
  // `store` may be null in a dry run, when there is no database.
  RecordWriter(Store* store, const v1::ImportOptions& options, Analyzer analyze)
      : store_(store), options_(options), analyze_(std::move(analyze)) {}

  // The import is named after the first file that it is given.
  void NoteFile(const std::string& path);

  Status Add(Record record);

  // Stores a large data file at once.
  Status AddData(const std::string& sha256, ByteStream& content);

  // Adds `count` to the summary's total for `kind`. Only the first notices of
  // each kind keep their messages.
  void Notify(v1::ImportNotice::Kind kind, const std::string& path,
              int64_t line, const std::string& message, int64_t count = 1);

  // Commits what is held if `status` is OK, and records how the import ended.
  // If it is ABORTED, all that the import added is removed again.
  StatusOr<v1::ImportResponse> Finish(Status status);

 private:
  Status Flush();
  bool HasNewSource(const Record& record) const;
  Status Settle(const std::vector<Standing>& standings);
  void Commit(Connection& connection, std::vector<Standing>& standings,
              std::optional<int64_t>& import_id);
  void Tally(const Record& record, const Standing& standing);

  Store* store_;
  const v1::ImportOptions& options_;
  Analyzer analyze_;
  std::string first_path_;
  std::vector<Record> held_;
  int64_t held_bytes_ = 0;
  // By program digest: many records repeat a few sources.
  std::map<std::string, std::optional<worker::Analysis>> analyses_;
  std::optional<int64_t> import_id_;
  std::vector<int64_t> unclaimed_;  // Known records, until there is an import.
  std::set<std::string> seen_;  // In a dry run, what would be stored by now.
  std::map<v1::ImportNotice::Kind, int> notices_;
  std::map<v1::ImportNotice::Kind, size_t> notice_bytes_;
  v1::ImportResponse summary_;
};

}  // namespace clharvest
