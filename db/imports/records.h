// What every importer yields, whatever the format, and what a merge reads from
// another database.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/io/spool.h"
#include "base/status.h"
#include "clharvest/v1/check.pb.h"
#include "clharvest/v1/result.pb.h"
#include "clharvest/worker/front_end.pb.h"
#include "db/message_rows.h"

namespace clharvest {

// A time of more than this, some weeks, is a counter that wrapped round.
inline constexpr int64_t kLongestTimeNs = int64_t{1} << 51;

struct Source {
  v1::Program program;  // Canonical.
  // The importer fills these in.
  std::string digest;
  std::optional<worker::Analysis> analysis;
};

// A job of another clharvest database: its columns, of which uid is the first.
using JobRecord = NamedValues;

struct KernelRecord {
  // How `source` and `kernel` are worked out from the candidates.
  enum Rule {
    kSettled,       // They are given.
    kLogged,        // The last candidate that defines the name, and parses.
    kNamed,         // The one candidate, which a device has built.
    kWholeProgram,  // Every kernel of the one candidate.
    kOnlyKernel,    // The one candidate's only kernel, or else the one named.
  };
  // Which stored row, of those under its origin, is this kernel's.
  enum Match {
    kByProgram,  // That of its program and name, or of its slot.
    kByName,     // Also, if it has no source, the only one of its name.
    kByOrigin,   // The origin names one kernel, as those of benchmarks do.
    kExactly,    // Only one with the same name, program and slot.
  };

  Rule rule = kSettled;
  Match match = kByProgram;
  std::vector<std::shared_ptr<Source>> candidates;

  v1::Kernel kernel;  // Origin, name and path; counts and signature if known.
  bool counts_imported = false;
  std::shared_ptr<Source> source;
  // The source is worth keeping, but does not tell which kernel this is.
  bool source_is_draft = false;
  std::string build_options;
  std::string slot;
  bool named_by_origin = false;  // It was first matched by kByOrigin.
  std::optional<JobRecord> job;
};

// Launches that go into one row of sample_set.
struct LaunchSet {
  int64_t runs_before = 0;
  int64_t runs = 0;
  std::optional<int64_t> transferred_bytes;
  // Absent if it is unknown, or if each run has its own.
  std::optional<int64_t> transfer_time_ns;
  Spool::Piece times;  // In the record's spool; see packed_times.h.
};

struct Measurement {
  enum Kind {
    // Joins the launches of other records with the same kernel, device, host,
    // dataset, sizes and outcome. `result` says which, and has no figures.
    kPooled,
    // A finished mean, which may already hold such launches, so it stays apart.
    kWhole,
    // Driven by another clharvest. It counts as done, as ours do.
    kDriven,
  };
  Kind kind = kPooled;
  size_t kernel = 0;  // Among the record's.
  v1::Result result;
  std::vector<LaunchSet> launches;  // If it is pooled.
  std::vector<v1::Sample> samples;  // If it was driven.
  std::optional<JobRecord> job;     // If it was driven.
};

struct MappingRecord {
  size_t kernel = 0;
  NamedValues columns;  // Of the table `mapping`, without ids.
};

struct Problem {
  int64_t line = 0;  // 0 if it is about no one line.
  // MALFORMED, WRAPPED_TIME, CUT_OFF, FAILED_EXECUTION, SOURCE or LABEL.
  std::string kind;
  std::string message;
  std::string text;   // The start of the line.
  int64_t count = 1;  // How many problems this one stands for.
};

// How to recognise other copies of a file of launches. Empty parts match
// nothing.
struct Likeness {
  // Of what a log says, whichever run it is.
  std::string content;
  // If no run's folder or timestamp tells the log from others with that
  // content, its number among them in its import, from 1.
  int64_t twin = 0;
  // Of where the file lay. If the first times of one record occur, in order,
  // among those of a fuller one from the same place, it was read before it had
  // been finished or repaired.
  std::string place;
  std::vector<int64_t> first_times;
  int64_t fullness = 0;
  // Of the sources that were given for it.
  std::string sources;

  static constexpr size_t kFirstTimes = 64;
};

// What goes in whole or not at all, and only once.
struct Record {
  // Its identity: of what it says, not of how the file was saved. For a driven
  // result it is that row's uid.
  std::string digest;
  Likeness likeness;
  std::string path;
  // False for an execution that failed, or whose log is damaged.
  bool complete = true;
  // From a database where some of its rows were removed with their origin.
  bool thinned = false;
  std::string mapping_set;  // The name of the set that `mappings` make up.
  // If another set has that name, this one may be given a suffix.
  bool set_may_be_renamed = false;

  std::vector<KernelRecord> kernels;
  std::vector<Measurement> measurements;
  std::vector<MappingRecord> mappings;
  std::vector<Problem> problems;
  // What was read perhaps not as it was meant. These are shown, and not stored.
  std::vector<std::string> warnings;
  std::shared_ptr<Spool> spool = std::make_shared<Spool>();

  // Only from another clharvest database. Its kernels are the record's two: the
  // candidate, then the reference.
  std::optional<v1::CandidateVerdict> verdict;
  std::optional<JobRecord> verdict_job;

  // Only from another clharvest database, and with nothing else in the record.
  std::optional<JobRecord> job;
  std::optional<std::pair<std::string, std::string>> device_alias;
};

// How a reader says that a file is not of its format, or of any that we know.
// NOLINTNEXTLINE(readability-identifier-naming): it is called as a function.
inline constexpr ErrorFactory<absl::StatusCode::kUnimplemented> UnknownFormat;

// A failure ends the reading and is returned from it.
using RecordSink = std::function<Status(Record)>;

}  // namespace clharvest
