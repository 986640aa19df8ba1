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

class CaptureFiles;

// The state that the files of one import share.
struct ImportContext {
  const v1::ImportOptions& options;
  const Limits& limits;
  RecordSink sink;
  DataSink data_sink;
  CaptureFiles* captures = nullptr;
  DevicePolicy devices{options};
  // Numbers the files that have the same content and no <run> folder, from 1.
  // The keys are the content's digest and then the path. See Likeness::twin.
  std::map<std::string, std::map<std::string, int64_t>> twins;
  // For each kernel that has only a name to identify it, `bare_logs` holds the
  // log with the most kernels that launched it.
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

// Appends a problem, up to a cap for each record that keeps memory bounded. The
// status's code gives the kind: OUT_OF_RANGE is WRAPPED_TIME, DATA_LOSS is
// CUT_OFF, and the rest are MALFORMED.
void AddProblem(std::vector<Problem>& problems, int64_t line,
                const Status& what, std::string_view text = {});

// Makes a canonical program from imported text. It drops -I options, whose
// folders are gone.
StatusOr<std::shared_ptr<Source>> MakeSource(v1::Program program,
                                             std::string_view build_options,
                                             const Limits& limits);

// Returns "benchmarks_<suite>:<benchmark>:<kernel>".
std::string BenchmarkOrigin(std::string_view suite, std::string_view benchmark,
                            std::string_view kernel);

}  // namespace clharvest
