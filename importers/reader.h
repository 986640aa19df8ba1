// What the reader of each format is given, and what they share.
//
// A reader gives its sink whole records. If it fails, the file is rejected;
// UnknownFormat says that it holds nothing of ours.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "base/limits.h"
#include "clharvest/v1/import.pb.h"
#include "db/imports/records.h"
#include "importers/device_policy.h"

namespace clharvest {

// What lasts from file to file within one import.
struct ImportContext {
  const v1::ImportOptions& options;
  const Limits& limits;
  RecordSink sink;
  DevicePolicy devices{options};
  // For each content of logs that no run's folder tells apart, the files that
  // had it, numbered from 1.
  std::map<std::string, std::map<std::string, int64_t>> twins;
  // For each kernel that only its name identifies, the fullest log that had it.
  struct BareLog {
    std::string path;
    std::shared_ptr<const std::set<std::string>> kernel_names;
  };
  std::map<std::string, BareLog> bare_logs;
};

struct ImportFile {
  std::string path;       // For messages.
  std::string full_path;  // For the layout. Empty if it is the same.
  bool in_folder = false;
};

// Notes a problem, up to a number for each record that keeps memory bounded.
// OUT_OF_RANGE is a WRAPPED_TIME, DATA_LOSS is CUT_OFF and the rest are
// MALFORMED.
void AddProblem(std::vector<Problem>& problems, int64_t line,
                const Status& what, std::string_view text = {});

// A canonical program for foreign text. -I options named folders that are gone,
// so they are left out.
StatusOr<std::shared_ptr<Source>> MakeSource(v1::Program program,
                                             std::string_view build_options,
                                             const Limits& limits);

// "benchmarks_<suite>:<benchmark>:<kernel>".
std::string BenchmarkOrigin(std::string_view suite, std::string_view benchmark,
                            std::string_view kernel);

}  // namespace clharvest
