// Defines Record, the form in which every importer hands over what it read,
// whatever the format. A merge reads another database into the same form.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/io/spool.h"
#include "base/status.h"
#include "clharvest/v1/check.pb.h"
#include "clharvest/v1/result.pb.h"
#include "clharvest/worker/front_end.pb.h"
#include "db/message_rows.h"

namespace clharvest {

// A longer time than this, which is some weeks, comes from a counter that
// wrapped round.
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
  // How `source` and `kernel` are chosen from `candidates`, the sources that
  // may define the kernel.
  enum Rule {
    kSettled,       // They are given.
    kLogged,        // The last candidate that defines the name, and parses.
    kNamed,         // The one candidate, which a device has built.
    kCertain,       // The one candidate, whose kernel the application ran.
    kWholeProgram,  // Every kernel of the one candidate.
    kOnlyKernel,    // The one candidate's only kernel, or else the one named.
  };
  // How the kernel is matched to a stored row of the same origin.
  enum Match {
    kByProgram,  // By program and name, or by the `slot` column.
    kByName,     // Also, without a source, by a name that is unique.
    kByOrigin,   // The origin names one kernel, as those of benchmarks do.
    kExactly,    // Only by the same name, program and `slot` column.
  };

  Rule rule = kSettled;
  Match match = kByProgram;
  std::vector<std::shared_ptr<Source>> candidates;

  v1::Kernel kernel;  // Origin, name and path; counts and signature if known.
  bool counts_imported = false;
  std::shared_ptr<Source> source;
  // True if the source is worth keeping but does not identify the kernel, as
  // when it does not parse.
  bool source_is_draft = false;
  std::string build_options;
  // The value of the `slot` column, which tells apart imported kernels that
  // have one name and no source.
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
  size_t kernel = 0;  // An index into Record::kernels.
  v1::Result result;
  std::vector<LaunchSet> launches;  // If it is pooled.
  std::vector<v1::Sample> samples;  // If it was driven.
  std::optional<JobRecord> job;     // If it was driven.
};

struct MappingRecord {
  size_t kernel = 0;
  NamedValues columns;  // Of the table `mapping` or dataset_row, without ids.
};

struct Problem {
  int64_t line = 0;  // 0 if it is about no one line.
  // MALFORMED, WRAPPED_TIME, CUT_OFF, FAILED_EXECUTION, SOURCE or LABEL.
  std::string kind;
  std::string message;
  std::string text;   // The start of the line.
  int64_t count = 1;  // How many problems this one stands for.
};

// Fingerprints by which other copies of a file of launches are recognised. An
// empty field matches nothing.
struct Likeness {
  // A digest of what the log says, whichever <run> folder it is in.
  std::string content;
  // If no <run> folder or timestamp tells the log from others with that
  // content, this is its number among them in its import, from 1. Otherwise it
  // is 0.
  int64_t twin = 0;
  // A digest of where the file lay. If the `first_times` of one record occur,
  // in order, among those of a fuller one from the same place, the first was
  // read before the file had been finished or repaired.
  std::string place;
  std::vector<int64_t> first_times;
  // Of two copies, the one with more events or less damage has the higher
  // value.
  int64_t fullness = 0;
  // A digest of the sources that were given for the file.
  std::string sources;

  static constexpr size_t kFirstTimes = 64;
};

// The unit of importing. A record is stored whole or not at all, and only once.
struct Record {
  // The record's identity. It depends on what the file says, not on how it was
  // saved. For a driven result it is that row's uid.
  std::string digest;
  Likeness likeness;
  std::string path;
  // False for an execution that failed, or whose log is damaged.
  bool complete = true;
  // True if it comes from a database where some of its rows were removed with
  // their origin.
  bool thinned = false;
  std::string mapping_set;  // The name of the set that `mappings` make up.
  // If another set has that name, this one may be given a suffix.
  bool set_may_be_renamed = false;
  // If clharvest made the set: its kind, as in the table `dataset`, and its
  // card.
  std::string set_kind;
  std::string set_card;

  std::vector<KernelRecord> kernels;
  std::vector<Measurement> measurements;
  std::vector<MappingRecord> mappings;
  std::vector<Problem> problems;
  // Notes on what may have been misread. They are shown, and not stored.
  std::vector<std::string> warnings;
  std::shared_ptr<Spool> spool = std::make_shared<Spool>();

  // Only a merge sets these. `kernels` then holds the candidate and the
  // reference, in that order.
  std::optional<v1::CandidateVerdict> verdict;
  std::optional<JobRecord> verdict_job;

  // Only a merge sets one of these, and the record then holds nothing else.
  std::optional<JobRecord> job;
  std::optional<std::pair<std::string, std::string>> device_alias;
};

// A reader returns this status if a file is not of its format, or of any that
// we know.
// NOLINTNEXTLINE(readability-identifier-naming): it is called as a function.
inline constexpr ErrorFactory<absl::StatusCode::kUnimplemented> UnknownFormat;

// Receives each record. A failure ends the reading, and the reader returns it.
using RecordSink = std::function<Status(Record)>;

// Receives a large data file, before any record that names it.
using DataSink = std::function<Status(const std::string& sha256, ByteStream&)>;

}  // namespace clharvest
