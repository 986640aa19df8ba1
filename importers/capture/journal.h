// Reads the journal that the capture layer wrote for one process.
// docs/capture.md describes the format.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/io/byte_stream.h"
#include "base/limits.h"
#include "db/imports/records.h"

namespace clharvest {

// Every id in it is that of an entry of the maps.
struct CaptureJournal {
  struct Device {
    std::string name;
    // The totals of the process, as a libcecl log would give them.
    int64_t buffer_bytes = 0;
    // Absent if some transfer has no time.
    std::optional<int64_t> transfer_time_ns = 0;
  };

  struct Kernel {
    int program = 0;
    std::string name;
    int64_t launches = 0;
    int64_t snapshots = 0;
    // For each cause, the chosen launches that have no snapshot.
    std::map<std::string, int64_t> skipped;
  };

  // The launches of one kernel on one device that have one shape.
  struct Group {
    int kernel = 0;
    int device = 0;
    // Its sizes, outcome and `disturbed`.
    v1::Result result;
    int64_t launches = 0;
    int64_t total_ns = 0;
    // Of those that have a time.
    std::vector<LaunchSet> sets;
  };

  std::string id;
  std::string hostname;
  std::string application;
  std::string origin;
  std::map<int, Device> devices;
  std::map<int, nlohmann::json> programs;
  std::map<int, Kernel> kernels;
  std::vector<Group> groups;
  std::vector<nlohmann::json> snapshots;
  // For each cause, how often the layer could not record something.
  std::map<std::string, int64_t> losses;
  // It has the times' spool, the problems, the path, and `complete`. Its digest
  // and likeness are of the content alone.
  Record record;

  // Returns a line for each thing that has no time or cannot be replayed.
  std::vector<std::string> Omissions() const;
};

bool IsCaptureJournal(std::string_view start);

// A line that is malformed is a problem of the record, and the rest are read.
StatusOr<CaptureJournal> ReadCaptureJournal(ByteStream& text,
                                            const std::string& path,
                                            const Limits& limits);

}  // namespace clharvest
